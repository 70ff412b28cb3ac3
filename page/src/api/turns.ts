// Following a turn: streamed where the deployment can, and polled where it cannot.

import { ApiError, api, path, send } from "./client";

export type TurnEvent =
  | { type: "progress"; step: string; state: "started" | "finished" | "failed" }
  | { type: "result"; data: unknown }
  | ({ type: "done" } & Ending);

export interface Ending {
  status: "queued" | "running" | "completed" | "cancelled" | "failed";
  reply: string | null;
}

export async function followTurn(
  body: object,
  onStart: (id: string) => void,
  onEvent: (event: TurnEvent) => void,
): Promise<Ending> {
  const response = await send("POST", "api/chat/stream", { query: { format: "events" }, body });
  const id: string =
    response.status === 202 ? (await response.json()).turn_id : response.headers.get("x-turn-id");
  onStart(id);
  if (response.status === 200) {
    const ending = await stream(response, onEvent).catch(() => undefined);
    if (ending?.reply != null) return ending;
  }
  for (;;) {
    try {
      const turn = await api<Ending & { events: TurnEvent[] }>("GET", path`api/turns/${id}`);
      turn.events.forEach(onEvent);
      if (turn.reply !== null) return turn;
    } catch (error) {
      if (error instanceof ApiError && error.status >= 400 && error.status < 500) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

async function stream(
  response: Response,
  onEvent: (event: TurnEvent) => void,
): Promise<Ending | undefined> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\r\n");
    rest = lines.pop() ?? "";
    for (const line of lines.filter((it) => it.startsWith("data: "))) {
      const event: TurnEvent = JSON.parse(line.slice("data: ".length));
      if (event.type === "done") return event;
      onEvent(event);
    }
  }
  return undefined;
}
