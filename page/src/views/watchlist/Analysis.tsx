import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api, path } from "../../api/client";
import { useAction } from "../../api/hooks";
import { Markdown } from "../../ui/Markdown";
import { Card } from "../../ui/Page";
import { Problem, Spinner } from "../../ui/States";
import { Dashboard } from "../reports/Dashboard";
import { analyse, type Run, runs } from "./analyses";
import { forPeople } from "./market";

const MODES = {
  "": "默认深度",
  quick: "快速",
  standard: "标准",
  full: "完整",
  strategy: "策略会诊",
};
const STATES = { started: "进行中", finished: "完成", failed: "未完成" };
const ANALYSTS: Record<string, string> = {
  technical: "技术面",
  intelligence: "情报",
  risk: "风控",
  decision: "决策",
  portfolio: "组合",
  single: "分析师",
};

export function Analysis({ symbol }: { symbol: string }): JSX.Element {
  const [mode, setMode] = useState("");
  const stopping = useAction();
  const run = runs.value[symbol];
  const turn = run?.running && run.turn;
  const actions = (
    <>
      <select
        aria-label="分析深度"
        value={mode}
        onChange={(event) => setMode(event.currentTarget.value)}
      >
        {Object.entries(MODES).map(([value, title]) => (
          <option key={value} value={value}>
            {title}
          </option>
        ))}
      </select>
      <button
        type="button"
        class="primary"
        aria-busy={run?.running}
        onClick={() => analyse(symbol, mode)}
      >
        分析
      </button>
      {turn && (
        <button
          type="button"
          aria-busy={stopping.busy}
          onClick={() => stopping.run(() => api("DELETE", path`api/turns/${turn}`))}
        >
          停止
        </button>
      )}
    </>
  );
  return (
    <Card title="分析师研判" actions={actions}>
      {!run && (
        <p class="muted">
          由几位 AI 分析师分头研究，再给出结论和价位。会调用模型，结果也保存在对话里。
        </p>
      )}
      {run?.running && <Progress steps={run.steps} />}
      <Problem text={run?.running ? stopping.error : run?.error && forPeople(run.error)} />
      {run?.verdict && <Dashboard verdict={run.verdict} />}
      {run?.reply &&
        (run.verdict ? (
          <details>
            <summary>完整报告与依据</summary>
            <Markdown text={run.reply} />
          </details>
        ) : (
          <p class="muted">{run.reply}</p>
        ))}
    </Card>
  );
}

function Progress({ steps }: Pick<Run, "steps">): JSX.Element {
  const entries = Object.entries(steps);
  if (entries.length === 0) return <Spinner text="正在收集资料并分析…" />;
  const strategies = Object.keys(steps).filter((step) => step.startsWith("strategy:"));
  return (
    <ul class="row watchlist-steps" aria-label="分析进度" aria-live="polite">
      {entries.map(([step, state]) => (
        <li key={step} class="row">
          {state === "started" && <span class="spinner" />}
          {ANALYSTS[step] ?? `策略 ${strategies.indexOf(step) + 1}`}
          <small>{STATES[state]}</small>
        </li>
      ))}
    </ul>
  );
}
