import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../../api/hooks";
import type { Turn } from "../../api/turn";
import { Icon, IconButton } from "../../ui/Icon";
import { Problem } from "../../ui/States";
import type { Draft } from "./draft";

/** On a touch screen Enter is the only way to a new line, and focus raises a keyboard. */
const touch = matchMedia("(pointer: coarse)");
/** Safari ends a composition before the Enter that ends it, and marks the key with this code. */
const IME_KEY_CODE = 229;

interface Props {
  draft: Draft;
  running: Turn | undefined;
  onSend: () => void;
}

export function Composer({ draft, running, onSend }: Props): JSX.Element {
  const { text, files } = draft.content.value;
  const uploading = draft.uploading.value;
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const stopping = useAction();
  const ready = !running && !draft.isBlank && uploading.length === 0;

  useLayoutEffect(() => {
    if (!field.current) return;
    field.current.style.height = "auto";
    field.current.style.height = `${field.current.scrollHeight}px`;
  }, [text]);
  useEffect(() => {
    if (!touch.matches) field.current?.focus();
  }, [draft]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const composing = event.isComposing || event.keyCode === IME_KEY_CODE;
    if (event.key !== "Enter" || event.shiftKey || composing || touch.matches) return;
    event.preventDefault();
    if (running && text.trim() === "/stop") {
      draft.edit({ text: "" });
      void stopping.run(() => running.stop());
    } else if (ready) onSend();
  };
  const onPaste = (event: ClipboardEvent): void => {
    const { files = [], types = [] } = event.clipboardData ?? {};
    // Cells copied from a spreadsheet also come as a picture, but their text is exact.
    if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    void draft.attach([...files]);
  };

  return (
    <div class="chat-composer">
      <Problem text={draft.problem.value ?? (running && stopping.error)} />
      <div class="chat-box">
        {files.length + uploading.length > 0 && (
          <ul class="row" aria-label="附件">
            {files.map((file) => (
              <li key={file.id}>
                <span class="chat-clipped">{file.name}</span>
                <IconButton
                  icon="close"
                  label={`移除 ${file.name}`}
                  onClick={() => draft.edit({ files: files.filter((other) => other !== file) })}
                />
              </li>
            ))}
            {uploading.map((file, index) => (
              <li key={index}>
                <span class="chat-clipped">{file.name}</span>
                <span class="spinner" role="status" aria-label="上传中" />
              </li>
            ))}
          </ul>
        )}
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            void draft.attach([...(currentTarget.files ?? [])]);
            currentTarget.value = "";
          }}
        />
        <IconButton icon="attach" label="添加文件" onClick={() => picker.current?.click()} />
        <textarea
          ref={field}
          rows={1}
          aria-label="输入消息"
          placeholder="问点什么，或输入 /help"
          value={text}
          onInput={(event) => draft.edit({ text: event.currentTarget.value })}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        <button
          type="button"
          class="primary square"
          aria-label={running ? "停止" : "发送"}
          title={running ? "停止" : "发送（Enter；Shift+Enter 换行）"}
          disabled={running ? stopping.busy : !ready}
          onClick={(event) => {
            // The second half of a double click on 发送 must not stop the turn.
            if (event.detail > 1) return;
            if (running) void stopping.run(() => running.stop());
            else onSend();
          }}
        >
          <Icon name={running ? "stop" : "send"} />
        </button>
      </div>
      <small>内容由 AI 生成，仅供参考，不构成投资建议。</small>
    </div>
  );
}
