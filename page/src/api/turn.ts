// Following one turn to its end: by its stream where there is one, and by polling otherwise.

import { batch, computed, signal } from "@preact/signals";
import { ApiError, api, path, send } from "./client";
import { eventsOf, type Status, storyOf, type TurnEvent } from "./events";
import type { Attachment } from "./tools";

const POLL_MS = 1000;
const RESENDS = 2;
/** The server pings a quiet stream every 15 seconds, and a gateway answers within 30. */
const SILENCE_MS = 45_000;

export interface Outgoing {
  text: string;
  files: Attachment[];
  key: string;
  sentAt: number;
}

export interface TurnState {
  status: Status;
  events: TurnEvent[];
  reply: string | null;
  attachments?: Attachment[];
}

export function fetchTurn(id: string, signal?: AbortSignal): Promise<TurnState> {
  return api("GET", path`api/turns/${id}`, { signal });
}

export async function runningTurn(session: number | string): Promise<string | null> {
  // A conversation that is known by its name alone cannot be asked.
  if (typeof session === "string") return null;
  return (await api<{ turn_id: string | null }>("GET", path`api/sessions/${session}/turn`)).turn_id;
}

/** Whether the server may have acted, or may do so if asked again. */
function isPassing(error: unknown): boolean {
  return !(error instanceof ApiError) || error.status === 0 || error.status >= 500;
}

function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export class Turn {
  readonly id = signal<string | undefined>(undefined);
  readonly state = signal<TurnState>({ status: "running", events: [], reply: null });
  readonly story = computed(() => storyOf(this.state.value.events));
  readonly ended = computed(() => this.state.value.reply !== null);
  readonly offline = signal(false);

  /** `after` is the id of the message that it follows. A turn that was found running has no `asked`. */
  constructor(
    private readonly session: number | string,
    readonly after: number,
    readonly asked?: Outgoing,
  ) {}

  /** Throws if the message was refused, or cannot be known to have arrived. */
  async deliver(message: Outgoing, isResend: boolean, onAccepted: () => void): Promise<void> {
    const request = {
      body: {
        conversation: this.session,
        message: message.text,
        attachments: message.files.map((file) => file.id),
      },
      headers: { "Idempotency-Key": message.key },
    };
    for (let attempt = isResend ? 1 : 0; !this.id.value; attempt++) {
      try {
        if (attempt === 0) return await this.stream(request, onAccepted);
        const headers = { ...request.headers, Prefer: "respond-async" };
        const answer = await api<{ turn_id: string }>("POST", "api/chat", { ...request, headers });
        this.id.value = answer.turn_id;
        onAccepted();
      } catch (error) {
        if (this.id.value) return;
        if (!isPassing(error) || attempt >= RESENDS) throw error;
        await pause(POLL_MS * attempt);
      }
    }
  }

  /** Polls until the end, through any outage. Throws if the turn is gone or no longer ours. */
  async follow(): Promise<void> {
    let wait = POLL_MS / 4;
    while (this.id.value && !this.ended.value) {
      try {
        this.adopt(await fetchTurn(this.id.value));
      } catch (error) {
        if (!isPassing(error)) throw error;
        this.offline.value = true;
      }
      if (!this.ended.value) await pause(wait);
      wait = Math.min(wait * 2, this.offline.value ? 5 * POLL_MS : POLL_MS);
    }
  }

  async stop(): Promise<void> {
    const id = this.id.value ?? (await runningTurn(this.session));
    if (id) this.adopt(await api("DELETE", path`api/turns/${id}`));
    else if (!this.ended.value) throw new Error("消息还在发送，请稍后再停止。");
  }

  private async stream(request: object, onAccepted: () => void): Promise<void> {
    const control = new AbortController();
    let watchdog = setTimeout(() => control.abort(), SILENCE_MS);
    const peeking = setInterval(() => this.peek().catch(() => {}), 2 * POLL_MS);
    try {
      const options = { ...request, query: { format: "events" }, signal: control.signal };
      const response = await send("POST", "api/chat/stream", options);
      clearInterval(peeking);
      const isStream = response.status !== 202;
      const id = isStream ? response.headers.get("X-Turn-Id") : (await response.json()).turn_id;
      if (!id) throw new ApiError(0, "服务器的回应不完整，请重试。");
      this.id.value = id;
      onAccepted();
      if (!isStream) return;
      let events: TurnEvent[] = [];
      for await (const more of eventsOf(response)) {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => control.abort(), SILENCE_MS);
        events = events.concat(more);
        const { status = "running", reply = null } = more.find((it) => it.type === "done") ?? {};
        if (!this.ended.value) this.state.value = { status, events, reply };
      }
    } finally {
      clearInterval(peeking);
      clearTimeout(watchdog);
    }
  }

  /** A gateway that cannot stream holds even the headers back, but the steps can be polled. */
  private async peek(): Promise<void> {
    const id = await runningTurn(this.session);
    const state = id ? await fetchTurn(id) : undefined;
    if (state && !this.id.value) this.adopt({ ...state, reply: null });
  }

  private adopt(polled: TurnState): void {
    if (this.ended.value) return;
    // Polling knows only finished steps, and must not take back what a broken stream showed.
    const [known, shown] = [storyOf(polled.events), this.story.value];
    const isBehind = known.steps.length <= shown.steps.length && !known.text && shown.text !== "";
    batch(() => {
      this.offline.value = false;
      this.state.value = isBehind ? { ...polled, events: this.state.value.events } : polled;
    });
  }
}
