// A turn's events, and what they add up to.

import type { Attachment } from "./tools";

export type Status = "queued" | "running" | "completed" | "cancelled" | "failed";
export type StepState = "started" | "finished" | "failed";

export interface PlanItem {
  content: string;
  status: "pending" | "in_progress" | "completed" | "blocked";
  note?: string | null;
}

export type TurnEvent =
  | { type: "text" | "reasoning"; text: string }
  | { type: "tool_call"; id: string; name: string; arguments: Record<string, unknown> }
  | { type: "tool_result"; id: string; ok: boolean; text: string }
  | { type: "progress"; step: string; state: StepState }
  | { type: "plan"; items: PlanItem[] }
  | ({ type: "attachment" } & Attachment)
  | { type: "result"; data: unknown }
  | { type: "error" }
  | { type: "done"; status: Status; reply: string | null };

export interface Call {
  kind: "call";
  id: string;
  name: string;
  arguments: Record<string, unknown>;
  result?: { ok: boolean; text: string };
}

export type Step = Call | { kind: "reasoning" | "remark"; text: string };

export interface Story {
  steps: Step[];
  plan: PlanItem[];
  analysts: Map<string, StepState>;
  /** What was said since the last step. What came before a step is a remark among the steps. */
  text: string;
  files: Attachment[];
}

export function storyOf(events: TurnEvent[]): Story {
  const story: Story = { steps: [], plan: [], analysts: new Map(), text: "", files: [] };
  const { steps } = story;
  for (const event of events) {
    switch (event.type) {
      case "text":
        story.text += event.text;
        break;
      case "reasoning": {
        const last = steps.at(-1);
        if (last?.kind === "reasoning") last.text += event.text;
        else steps.push({ kind: "reasoning", text: event.text });
        break;
      }
      case "tool_call":
        if (story.text.trim()) steps.push({ kind: "remark", text: story.text.trim() });
        story.text = "";
        steps.push({ kind: "call", id: event.id, ...target(event.name, event.arguments) });
        break;
      case "tool_result": {
        // Some models give every round's calls the same ids.
        const call = steps.find((it) => it.kind === "call" && it.id === event.id && !it.result);
        if (call?.kind === "call") call.result = event;
        break;
      }
      case "progress":
        story.analysts.set(event.step, event.state);
        break;
      case "plan":
        story.plan = event.items;
        break;
      case "attachment":
        if (!story.files.some((file) => file.id === event.id)) story.files.push(event);
        break;
    }
  }
  return story;
}

/** `call_tool` only carries a call of a tool that the model had to look up. */
function target(name: string, args: Call["arguments"]): Pick<Call, "name" | "arguments"> {
  if (name !== "call_tool" || typeof args.name !== "string") return { name, arguments: args };
  const inner = args.arguments ?? {};
  return { name: args.name, arguments: typeof inner === "object" ? { ...inner } : args };
}

/** The events of a server-sent stream, as many at a time as have arrived. */
export async function* eventsOf(response: Response): AsyncGenerator<TurnEvent[]> {
  const reader = response.body?.getReader();
  const decoder = new TextDecoder();
  let unfinished = "";
  while (reader) {
    const { done, value } = await reader.read();
    if (done) return;
    const lines = (unfinished + decoder.decode(value, { stream: true })).split("\n");
    unfinished = lines.pop() ?? "";
    yield lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5)));
  }
}
