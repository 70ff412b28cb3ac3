import "./chat.css";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../api/client";
import { useAction } from "../../api/hooks";
import { href } from "../../shell/route";
import { Dialog } from "../../ui/Dialog";
import { IconButton } from "../../ui/Icon";
import { Empty } from "../../ui/States";
import { Composer } from "./Composer";
import { conversationOf } from "./conversation";
import { type Content, Draft } from "./draft";
import { SessionActions } from "./SessionActions";
import { SessionList } from "./SessionList";
import { createSession, sessions, titleOf } from "./sessions";
import { Thread } from "./Thread";
import { Welcome } from "./Welcome";

/** A conversation is only created by its first message. */
const firstDraft = new Draft("new");

export function ChatView({ rest }: { rest: string[] }): JSX.Element {
  const id = /^\d+$/.test(rest[0] ?? "") ? Number(rest[0]) : undefined;
  const conversation = id === undefined ? undefined : conversationOf(id);
  const session = sessions.value?.find((it) => it.id === id);
  const draft = conversation?.draft ?? firstDraft;
  const [drawer, setDrawer] = useState(false);
  const creating = useAction();

  const send = (take: () => Content): void => {
    if (conversation) {
      if (!conversation.running.value) conversation.send(take());
      return;
    }
    void creating.run(async () => {
      try {
        draft.problem.value = undefined;
        const created = await createSession();
        conversationOf(created.id).send(take());
        location.hash = href("chat", created.id);
      } catch (error) {
        draft.problem.value = `发送失败：${messageOf(error)}`;
      }
    });
  };
  const say = (text: string): void => send(() => ({ text, files: [] }));

  return (
    <div class="chat">
      <aside>
        <SessionList current={id} />
      </aside>
      <section class="chat-main" aria-label="当前对话" {...useDrop(draft)}>
        <header class="chat-header">
          <IconButton icon="list" label="对话列表" onClick={() => setDrawer(true)} />
          <h1 class="chat-clipped">{conversation && !session ? "对话" : titleOf(session)}</h1>
          {session && <SessionActions key={id} session={session} />}
        </header>
        {conversation?.missing.value ? (
          <Empty title="这个对话不存在，或已被删除">
            <a href={href("chat")}>开始新对话</a>
          </Empty>
        ) : conversation ? (
          <Thread key={id} conversation={conversation} session={session} say={say} />
        ) : (
          <Welcome say={say} />
        )}
        <Composer
          draft={draft}
          running={conversation?.running.value}
          onSend={() => send(() => draft.take())}
        />
      </section>
      {drawer && (
        <Dialog title="对话" onClose={() => setDrawer(false)}>
          <SessionList current={id} onPick={() => setDrawer(false)} />
        </Dialog>
      )}
    </div>
  );
}

/** The attributes of an element on which files can be dropped. */
function useDrop(draft: Draft) {
  const [over, setOver] = useState(false);
  const claim = (event: DragEvent): boolean => {
    const hasFiles = event.dataTransfer?.types.includes("Files") ?? false;
    if (hasFiles) event.preventDefault();
    return hasFiles;
  };
  return {
    "data-dropping": over || undefined,
    onDragOver: (event: DragEvent): void => setOver(claim(event)),
    onDragLeave: (): void => setOver(false),
    onDrop: (event: DragEvent): void => {
      setOver(false);
      if (claim(event)) void draft.attach([...(event.dataTransfer?.files ?? [])]);
    },
  };
}
