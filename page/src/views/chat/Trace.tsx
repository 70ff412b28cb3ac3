import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { analystName } from "../../analysts";
import { ApiError } from "../../api/client";
import { type Call, type Step, type Story, storyOf } from "../../api/events";
import { useLoad } from "../../api/hooks";
import { fetchTurn, type Turn } from "../../api/turn";
import { Loaded } from "../../ui/States";
import { toolName } from "./names";

const STATES = {
  pending: "待办",
  in_progress: "进行中",
  started: "进行中",
  completed: "完成",
  finished: "完成",
  blocked: "受阻",
  failed: "失败",
  abandoned: "未完成",
};

function State({ of, name }: { of: keyof typeof STATES; name?: string }): JSX.Element {
  const tone = { 进行中: "accent", 受阻: "warning", 失败: "warning" }[STATES[of]] ?? "";
  return (
    <span class={`tag ${tone}`}>
      {name && `${name} · `}
      {STATES[of]}
    </span>
  );
}

/** The steps of a turn of this visit. The plan and the analysts stay in sight while it runs. */
export function LiveTrace({ turn }: { turn: Turn }): JSX.Element | null {
  const [story, live] = [turn.story.value, !turn.ended.value];
  if (!live && story.steps.length + story.analysts.size === 0) return null;
  const calls = story.steps.filter((step) => step.kind === "call").length;
  const summary = calls > 0 ? `查看过程 · 调用工具 ${calls} 次` : "查看过程";
  return (
    <>
      <details class="chat-trace">
        <summary>
          {live && <span class="spinner" />}
          {live ? activity(turn) : summary}
        </summary>
        <Steps story={story} live={live} />
      </details>
      {live && <Outlook story={story} live />}
    </>
  );
}

function activity(turn: Turn): string {
  if (turn.offline.value) return "连接中断，正在重连…";
  if (turn.state.value.status === "queued") return "排队中…";
  const { steps, text } = turn.story.value;
  const call = steps.find((step) => step.kind === "call" && !step.result);
  if (call?.kind === "call") return `${toolName(call.name)}…`;
  return text ? "正在回答…" : "正在思考…";
}

/** The steps behind a stored reply, fetched when they are first unfolded. */
export function StoredTrace({ id }: { id: string }): JSX.Element {
  const [wanted, setWanted] = useState(false);
  return (
    <details class="chat-trace" onToggle={() => setWanted(true)}>
      <summary>查看过程</summary>
      {wanted && <Fetched id={id} />}
    </details>
  );
}

function Fetched({ id }: { id: string }): JSX.Element {
  const story = useLoad(async (signal) => {
    try {
      return storyOf((await fetchTurn(id, signal)).events);
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) return null;
      throw error;
    }
  }, id);
  return (
    <Loaded from={story}>
      {(it) => (it ? <Steps story={it} live={false} /> : <div>过程只保留七天，已无法查看。</div>)}
    </Loaded>
  );
}

function Steps({ story, live }: { story: Story; live: boolean }): JSX.Element {
  return (
    <div>
      {story.steps.map((step, index) => (
        <StepRow key={index} step={step} live={live} />
      ))}
      {story.steps.length + story.analysts.size === 0 && "没有调用工具。"}
      {!live && <Outlook story={story} live={false} />}
    </div>
  );
}

function StepRow({ step, live }: { step: Step; live: boolean }): JSX.Element {
  if (step.kind === "call") return <CallRow call={step} live={live} />;
  return (
    <p class="lines">
      <strong>{step.kind === "reasoning" ? "思考" : "说明"}</strong> {step.text}
    </p>
  );
}

function CallRow({ call, live }: { call: Call; live: boolean }): JSX.Element {
  const { name, result } = call;
  const subject = Object.entries(call.arguments).find(([key]) =>
    ["symbol", "query", "path", "url", "city"].includes(key),
  );
  const waiting = live ? "started" : "abandoned";
  return (
    <details>
      <summary>
        <strong>{toolName(name)}</strong>
        {subject && <span class="chat-clipped">{String(subject[1])}</span>}
        <State of={result ? (result.ok ? "finished" : "failed") : waiting} />
      </summary>
      <pre class="lines">{`${name} ${JSON.stringify(call.arguments)}`}</pre>
      {result && <pre class="lines">{result.text}</pre>}
    </details>
  );
}

function Outlook({ story, live }: { story: Story; live: boolean }): JSX.Element {
  return (
    <>
      {story.plan.length > 0 && (
        <ol class="chat-plan" aria-label="计划">
          {story.plan.map((item, index) => (
            <li key={index}>
              {item.content} <State of={item.status} /> <small>{item.note}</small>
            </li>
          ))}
        </ol>
      )}
      {story.analysts.size > 0 && (
        <section class="row" aria-label="分析师进度">
          {[...story.analysts].map(([step, state]) => (
            <State
              key={step}
              name={analystName(step, story.analysts.keys())}
              of={state === "started" && !live ? "abandoned" : state}
            />
          ))}
        </section>
      )}
    </>
  );
}
