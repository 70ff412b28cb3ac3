import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useAction } from "../../api/hooks";
import { Problem, Spinner } from "../../ui/States";
import { Bubble } from "./Bubble";
import type { Conversation } from "./conversation";
import {
  changeSession,
  listMoreSessions,
  refreshSessions,
  type Session,
  sessions,
} from "./sessions";
import { timeline } from "./timeline";
import { Welcome } from "./Welcome";

interface Props {
  conversation: Conversation;
  session: Session | undefined;
  say: (text: string) => void;
}

export function Thread({ conversation, session, say }: Props): JSX.Element {
  const [messages, turns] = [conversation.messages.value, conversation.turns.value];
  const scroller = useRef<HTMLDivElement>(null);
  const older = useAction();
  const refresh = (): void => void conversation.refresh();

  useEffect(refresh, [session?.updated_at]);
  useEffect(() => {
    // Read after marking, so that nothing is marked read without being shown. If marking fails,
    // the next listing tries again.
    if (session?.unread) changeSession(session.id, { unread: false }).then(refresh, () => {});
  }, [session]);
  // A search or a link can open a conversation beyond the list, which has its title and state.
  const isUnlisted = messages !== undefined && !session;
  useEffect(() => {
    if (isUnlisted) listMoreSessions();
  }, [isUnlisted, sessions.value]);
  // The server gives a conversation its title when the first turn begins.
  const hasBegun = Boolean(conversation.running.value?.state.value.events.length);
  useEffect(() => {
    if (hasBegun && !session?.title) void refreshSessions();
  }, [hasBegun]);
  // The column is reversed, so 0 is its end, where the browser keeps it as a reply grows.
  useEffect(() => scroller.current?.scrollTo(0, 0), [turns.length]);

  const entries = timeline(messages ?? [], turns);
  const answerable = conversation.running.value ? undefined : entries.at(-1);
  const error = conversation.error.value;
  if (messages && entries.length === 0 && !error) return <Welcome say={say} />;
  return (
    <div class="chat-scroller" ref={scroller}>
      <div class="chat-thread" role="log" aria-label="消息">
        {conversation.hasOlder.value && (
          <button
            type="button"
            class="small"
            aria-busy={older.busy}
            onClick={() => older.run(() => conversation.loadOlder())}
          >
            更早的消息
          </button>
        )}
        <Problem text={older.error} />
        {!messages && entries.length === 0 && !error && <Spinner />}
        {entries.map((entry) => (
          <Bubble key={entry.key} entry={entry} say={entry === answerable ? say : undefined} />
        ))}
        <Problem text={error} retry={refresh} />
      </div>
    </div>
  );
}
