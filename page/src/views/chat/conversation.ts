// One conversation's history and turns. They outlive the view, so a turn goes on behind another.

import { batch, computed, type Signal, signal } from "@preact/signals";
import { ApiError, api, messageOf, path } from "../../api/client";
import type { Attachment } from "../../api/tools";
import { type Outgoing, runningTurn, Turn } from "../../api/turn";
import { stored } from "../../stored";
import { type Content, Draft, outgoing, parse } from "./draft";
import { refreshSessions } from "./sessions";

const MESSAGES_A_PAGE = 30;
/** After this long, a message that a reload cut off is no longer sent unasked. */
const RESEND_MS = 5 * 60_000;

export interface Message {
  id: number;
  role: "user" | "assistant";
  content: string;
  attachments?: Attachment[];
  turn_id: string;
  unprompted: boolean;
  created_at: string;
}

export class Conversation {
  readonly draft: Draft;
  readonly messages = signal<Message[] | undefined>(undefined);
  readonly hasOlder = signal(false);
  /** This visit's turns. Quick commands are only here, since the history leaves them out. */
  readonly turns = signal<Turn[]>([]);
  readonly running = computed(() => this.turns.value.find((turn) => !turn.ended.value));
  readonly error = signal<string | undefined>(undefined);
  readonly missing = signal(false);
  /** A message that the server is not yet known to have. */
  private readonly unconfirmed: Signal<string>;

  constructor(readonly id: number) {
    this.draft = new Draft(id);
    this.unconfirmed = stored(`sending.${id}`);
  }

  /** Reads the newest messages, and picks up a turn that is under way. */
  async refresh(): Promise<void> {
    try {
      // In this order, a turn that ends in between is in the history.
      const running = await runningTurn(this.id);
      const page = await this.page();
      batch(() => {
        this.merge(page);
        this.error.value = undefined;
        if (!this.running.value) this.resume(running);
      });
    } catch (error) {
      this.missing.value = error instanceof ApiError && error.status === 404;
      this.error.value = messageOf(error);
    }
  }

  async loadOlder(): Promise<void> {
    const before = this.messages.value?.[0]?.id;
    const page = await this.page(before);
    if (this.messages.value?.[0]?.id !== before) return;
    this.messages.value = [...page, ...(this.messages.value ?? [])];
    this.hasOlder.value = page.length === MESSAGES_A_PAGE;
  }

  send(content: Content): void {
    const message = outgoing(content);
    this.draft.problem.value = undefined;
    this.unconfirmed.value = JSON.stringify(message);
    void this.run(new Turn(this.id, this.lastId, message), false);
  }

  async delete(): Promise<void> {
    await api("DELETE", path`api/sessions/${this.id}`);
    this.draft.take();
    this.unconfirmed.value = "";
    opened.delete(this.id);
    await refreshSessions();
  }

  private get lastId(): number {
    return this.messages.value?.at(-1)?.id ?? 0;
  }

  private page(before?: number): Promise<Message[]> {
    const query = { limit: MESSAGES_A_PAGE, before };
    return api("GET", path`api/sessions/${this.id}/messages`, { query });
  }

  private merge(page: Message[]): void {
    const [known, first] = [this.messages.value ?? [], page[0]?.id ?? 0];
    if (known.length > 0 && first <= this.lastId + 1) {
      this.messages.value = [...known, ...page.filter((message) => message.id > this.lastId)];
    } else {
      this.messages.value = page;
      this.hasOlder.value = page.length === MESSAGES_A_PAGE;
    }
  }

  private resume(running: string | null): void {
    const cutOff = parse<Outgoing>(this.unconfirmed.value);
    if (cutOff && Date.now() - cutOff.sentAt < RESEND_MS) {
      void this.run(new Turn(this.id, this.lastId, cutOff), true);
      return;
    }
    if (cutOff) this.giveBack(cutOff, "这条消息可能没有发出。");
    if (running && !this.turns.value.some((turn) => turn.id.value === running)) {
      const turn = new Turn(this.id, this.lastId);
      turn.id.value = running;
      void this.run(turn, false);
    }
  }

  private async run(turn: Turn, isResend: boolean): Promise<void> {
    const { asked } = turn;
    this.turns.value = [...this.turns.value, turn];
    try {
      if (asked) {
        await turn.deliver(asked, isResend, () => {
          this.unconfirmed.value = "";
        });
      }
      await turn.follow();
    } catch (error) {
      this.turns.value = this.turns.value.filter((other) => other !== turn);
      if (asked && !turn.id.value) this.giveBack(asked, `发送失败：${messageOf(error)}`);
      else this.error.value = messageOf(error);
      return;
    }
    // Without its key, which would only repeat the failure.
    if (asked && turn.state.value.status === "failed" && this.draft.isBlank) {
      this.draft.restore({ ...asked, key: undefined });
    }
    await Promise.all([this.refresh(), refreshSessions()]);
  }

  private giveBack(message: Outgoing, why: string): void {
    this.draft.restore(message);
    this.draft.problem.value = why;
    this.unconfirmed.value = "";
  }
}

const opened = new Map<number, Conversation>();

export function conversationOf(id: number): Conversation {
  const conversation = opened.get(id) ?? new Conversation(id);
  opened.set(id, conversation);
  return conversation;
}
