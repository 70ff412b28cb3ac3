// Each stock's analysis lives outside its view, so that it goes on while another one is open.

import { signal } from "@preact/signals";
import { messageOf } from "../../api/client";
import { followTurn } from "../../api/turns";
import type { Verdict } from "../reports/Dashboard";

export interface Run {
  running: boolean;
  turn?: string;
  /** Each analyst's state. It stays empty where the deployment cannot stream. */
  steps: Record<string, "started" | "finished" | "failed">;
  verdict?: Verdict;
  reply?: string;
  error?: string;
}

export const runs = signal<Record<string, Run>>({});

export async function analyse(symbol: string, mode: string): Promise<void> {
  if (runs.value[symbol]?.running) return;
  let run: Run = { running: true, steps: {} };
  const update = (change: Partial<Run>): void => {
    run = { ...run, ...change };
    runs.value = { ...runs.value, [symbol]: run };
  };
  update({});
  try {
    const { status, reply } = await followTurn(
      { message: `/ask ${symbol} ${mode}`.trim(), conversation: `analysis-${symbol}` },
      (turn) => update({ turn }),
      (event) => {
        if (event.type === "progress")
          update({ steps: { ...run.steps, [event.step]: event.state } });
        // An analysis that could not begin has no summary, and its reply says why.
        const verdict = event.type === "result" && (event.data as Verdict | null);
        if (verdict && verdict.summary != null) update({ verdict });
      },
    );
    const failed = !run.verdict && status !== "cancelled";
    update({ running: false, [failed ? "error" : "reply"]: reply });
  } catch (error) {
    update({ running: false, error: messageOf(error) });
  }
}
