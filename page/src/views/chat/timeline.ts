// The stored history and this visit's turns, as one list in which nothing appears twice.

import type { Attachment } from "../../api/tools";
import type { Turn } from "../../api/turn";
import type { Message } from "./conversation";

export interface Entry {
  /** The same before and after a reply is stored, so that its open trace stays open. */
  key: string;
  role: Message["role"];
  stored?: Message;
  turn?: Turn;
}

export function timeline(messages: Message[], turns: Turn[]): Entry[] {
  const placed = messages.map((stored) => {
    const { id, role } = stored;
    const turn = turns.find((it) => it.id.value === stored.turn_id);
    const entry: Entry = { key: turn ? keyOf(turn, role) : String(id), role, stored, turn };
    return { entry, place: id };
  });
  for (const turn of turns) {
    const own = placed.filter(({ entry }) => entry.turn === turn);
    const place = Math.max(turn.after, ...own.map((it) => it.place)) + 0.5;
    for (const role of turn.asked ? ROLES : ROLES.slice(1)) {
      if (own.some(({ entry }) => entry.role === role)) continue;
      placed.push({ entry: { key: keyOf(turn, role), role, turn }, place });
    }
  }
  return placed.sort((a, b) => a.place - b.place).map(({ entry }) => entry);
}

const ROLES = ["user", "assistant"] as const;

function keyOf(turn: Turn, role: Entry["role"]): string {
  return `${role}:${turn.asked?.key ?? turn.id.value}`;
}

export function contentOf({ role, stored, turn }: Entry): { text: string; files: Attachment[] } {
  if (stored) return { text: stored.content, files: stored.attachments ?? [] };
  if (role === "user" || !turn) return turn?.asked ?? { text: "", files: [] };
  const [{ reply, attachments }, story] = [turn.state.value, turn.story.value];
  return { text: reply ?? story.text, files: attachments ?? story.files };
}
