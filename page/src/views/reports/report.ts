import { moment } from "../../format";
import type { Market } from "../../markets";
import { stored } from "../../stored";

/** The id of the report last asked for, until it has been seen to end. */
export const awaited = stored("awaited-report");

export interface Report {
  id: number;
  title: string;
  summary: string;
  trigger_source: string;
  /** `YYYY-MM-DD HH:MM:SS` in UTC. */
  created_at: string;
}

/** Its figures are decimals written out. */
export interface Findings {
  has_model: boolean;
  entries: Entry[];
  profits: {
    market: Market;
    date: string;
    unfinished: boolean;
    totals: { profit: string; unit: string }[];
    left_out: string[];
  }[];
  failures: { title: string; why: string }[];
  left_out: string[];
  doubts: string[];
}

export interface Entry {
  symbol: string;
  title: string;
  unit: string;
  price_line: string;
  change_pct: string | null;
  held: { shares: string; unrealised: string | null } | null;
  score: number | null;
  scoring: string;
  risks: string[];
  verdict: Verdict | null;
  unrated: string | null;
  missing: string[];
}

export interface Verdict {
  call: { confidence: number; vetoed: boolean } & Record<
    "entry" | "stop" | "target",
    string | null
  >;
  action: string;
  previous: { action: string; date: string } | null;
  changed: boolean;
  summary: string;
  advice: string;
}

const SOURCES: Record<string, string> = { chat: "在对话中生成", schedule: "定时生成" };

export function origin({ created_at, trigger_source }: Report): string {
  return `${moment(created_at)} ${SOURCES[trigger_source] ?? "手动生成"}`;
}

export function figure(text: string | null): number | null {
  return text === null ? null : Number(text);
}
