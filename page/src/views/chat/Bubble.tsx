import type { JSX } from "preact";
import type { Attachment } from "../../api/tools";
import { moment } from "../../format";
import { Attachments } from "../../ui/Attachments";
import { Markdown } from "../../ui/Markdown";
import { LiveTrace, StoredTrace } from "./Trace";
import { contentOf, type Entry } from "./timeline";

interface Props {
  entry: Entry;
  /** Sends a message. Only the last reply of an idle conversation has it. */
  say?: (text: string) => void;
}

export function Bubble({ entry, say }: Props): JSX.Element {
  const { role, stored, turn } = entry;
  const { text, files } = contentOf(entry);
  if (role === "user") {
    return (
      <article class="chat-question" aria-label="我的消息">
        {text && <p class="lines">{text}</p>}
        <Attachments files={files} />
      </article>
    );
  }
  return (
    <article class="chat-reply" aria-label="回答" aria-busy={turn?.ended.value === false}>
      <header class="row">
        <img src="icon.svg" alt="" width="20" height="20" />
        <strong>XClaw</strong>
        {stored?.unprompted && <span class="tag accent">定时推送</span>}
        {stored && <small>{moment(stored.created_at)}</small>}
      </header>
      {turn ? <LiveTrace turn={turn} /> : stored?.turn_id && <StoredTrace id={stored.turn_id} />}
      {turn?.state.value.status === "failed" ? (
        <p class="notice problem">{text}</p>
      ) : (
        <Markdown text={text} />
      )}
      <Attachments files={withoutTwins(files)} />
      {say && <ImportButtons reply={text} say={say} />}
    </article>
  );
}

/** A chart comes as both a PNG and an SVG. */
function withoutTwins(files: Attachment[]): Attachment[] {
  const names = new Set(files.map((file) => file.name));
  return files.filter(
    ({ name }) => !name.endsWith(".svg") || !names.has(`${name.slice(0, -4)}.png`),
  );
}

function ImportButtons(props: { reply: string; say: (text: string) => void }): JSX.Element | null {
  const code = [...props.reply.matchAll(/确认导入[\s:：*`]*(\d{6})(?!\d)/g)].at(-1)?.[1];
  if (!code) return null;
  return (
    <div class="row">
      <button type="button" class="primary" onClick={() => props.say(`确认导入 ${code}`)}>
        确认导入
      </button>
      <button type="button" onClick={() => props.say("/confirm")}>
        查看原始预览
      </button>
    </div>
  );
}
