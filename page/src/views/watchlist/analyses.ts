// Each stock's analysis lives outside its view, so that it goes on while another one is open.

import { signal } from "@preact/signals";
import { messageOf } from "../../api/client";
import { newKey } from "../../api/tools";
import { Turn } from "../../api/turn";
import type { Verdict } from "../reports/Dashboard";

interface Run {
  turn: Turn;
  /** Why the turn could not be started or followed. */
  error?: string;
}

export const runs = signal(new Map<string, Run>());

export function isRunning(run: Run | undefined): boolean {
  return run !== undefined && !run.error && !run.turn.ended.value;
}

export async function analyse(symbol: string, mode: string): Promise<void> {
  if (isRunning(runs.value.get(symbol))) return;
  const turn = new Turn(`analysis-${symbol}`, 0);
  const show = (error?: string): void => {
    runs.value = new Map(runs.value).set(symbol, { turn, error });
  };
  show();
  const text = `/ask ${symbol} ${mode}`.trim();
  try {
    await turn.deliver({ text, files: [], key: newKey(), sentAt: Date.now() }, false, () => {});
    await turn.follow();
  } catch (error) {
    show(messageOf(error));
  }
}

/** An analysis that could not begin has no summary, and its reply says why. */
export function verdictOf(turn: Turn): Verdict | undefined {
  const result = turn.state.value.events.find((event) => event.type === "result");
  const verdict = result?.data as Verdict | undefined;
  return verdict?.summary == null ? undefined : verdict;
}
