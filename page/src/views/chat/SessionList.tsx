import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useLoad } from "../../api/hooks";
import { moment } from "../../format";
import { href } from "../../shell/route";
import { Icon } from "../../ui/Icon";
import { Empty, Loaded, Problem, Spinner } from "../../ui/States";
import {
  findSessions,
  listMoreSessions,
  refreshSessions,
  type Session,
  sessionLimit,
  sessions,
  sessionsError,
  titleOf,
} from "./sessions";

const TYPING_PAUSE_MS = 250;

interface Props {
  current: number | undefined;
  onPick?: () => void;
}

export function SessionList(props: Props): JSX.Element {
  const [typed, setTyped] = useState("");
  const [all, error, words] = [sessions.value, sessionsError.value, typed.trim()];
  const startNew = (): void => {
    location.hash = href("chat");
    props.onPick?.();
  };
  return (
    <div class="chat-list">
      <button type="button" onClick={startNew}>
        <Icon name="plus" />
        新对话
      </button>
      <input
        type="search"
        aria-label="搜索对话"
        placeholder="搜索对话"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <nav aria-label="对话列表">
        {words ? (
          <Found words={words} {...props} />
        ) : (
          <>
            <Problem text={error} retry={refreshSessions} />
            {all ? <Links list={all} none="还没有对话" {...props} /> : !error && <Spinner />}
          </>
        )}
      </nav>
    </div>
  );
}

function Found({ words, ...props }: Props & { words: string }): JSX.Element {
  const found = useLoad(
    async (signal) => {
      await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
      return findSessions(words, signal);
    },
    JSON.stringify([words, sessions.value]),
  );
  return (
    <Loaded from={found}>{(list) => <Links list={list} none="没有找到对话" {...props} />}</Loaded>
  );
}

function Links({
  list,
  none,
  current,
  onPick,
}: Props & { list: Session[]; none: string }): JSX.Element {
  if (list.length === 0) return <Empty title={none} />;
  return (
    <>
      {list.map((session) => (
        <a
          key={session.id}
          href={href("chat", session.id)}
          aria-current={session.id === current ? "true" : undefined}
          onClick={onPick}
        >
          <span class="chat-clipped">{titleOf(session)}</span>
          <small>
            {session.pinned && <span class="tag accent">置顶</span>} {moment(session.updated_at)}
          </small>
          {session.unread && <span class="unread" role="img" aria-label="未读" />}
        </a>
      ))}
      {list.length >= sessionLimit.value && (
        <button type="button" class="quiet small" onClick={listMoreSessions}>
          更多对话
        </button>
      )}
    </>
  );
}
