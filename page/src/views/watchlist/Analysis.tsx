import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { analystName, MODES } from "../../analysts";
import { useAction } from "../../api/hooks";
import type { Turn } from "../../api/turn";
import { Markdown } from "../../ui/Markdown";
import { Options } from "../../ui/Options";
import { Card } from "../../ui/Page";
import { Problem, Spinner } from "../../ui/States";
import { Dashboard } from "../reports/Dashboard";
import { analyse, isRunning, runs, verdictOf } from "./analyses";
import { forPeople } from "./market";

const STATES = { started: "进行中", finished: "完成", failed: "未完成" };

export function Analysis({ symbol }: { symbol: string }): JSX.Element {
  const [mode, setMode] = useState("");
  const stopping = useAction();
  const run = runs.value.get(symbol);
  const turn = run && isRunning(run) ? run.turn : undefined;
  const actions = (
    <>
      <select
        aria-label="分析深度"
        value={mode}
        onChange={(event) => setMode(event.currentTarget.value)}
      >
        <Options of={{ "": "默认深度", ...MODES }} />
      </select>
      <button
        type="button"
        class="primary"
        aria-busy={!!turn}
        onClick={() => analyse(symbol, mode)}
      >
        分析
      </button>
      {turn && (
        <button
          type="button"
          aria-busy={stopping.busy}
          onClick={() => stopping.run(() => turn.stop())}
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
      {turn && <Progress turn={turn} />}
      <Problem text={turn ? stopping.error : run?.error} />
      {run && <Conclusion turn={run.turn} />}
    </Card>
  );
}

function Conclusion({ turn }: { turn: Turn }): JSX.Element | null {
  const { status, reply } = turn.state.value;
  const verdict = verdictOf(turn);
  if (reply === null) return null;
  if (status === "cancelled") return <p class="muted">{reply}</p>;
  if (!verdict) return <Problem text={forPeople(reply)} />;
  return (
    <>
      <Dashboard verdict={verdict} />
      <details>
        <summary>完整报告与依据</summary>
        <Markdown text={reply} />
      </details>
    </>
  );
}

/** Where the deployment cannot stream, there are no analysts to show. */
function Progress({ turn }: { turn: Turn }): JSX.Element {
  const { analysts } = turn.story.value;
  if (turn.offline.value) return <Spinner text="连接中断，正在重试…" />;
  if (analysts.size === 0) return <Spinner text="正在收集资料并分析…" />;
  return (
    <ul class="row watchlist-steps" aria-label="分析进度" aria-live="polite">
      {[...analysts].map(([step, state]) => (
        <li key={step} class="row">
          {state === "started" && <span class="spinner" />}
          {analystName(step, analysts.keys())}
          <small>{STATES[state]}</small>
        </li>
      ))}
    </ul>
  );
}
