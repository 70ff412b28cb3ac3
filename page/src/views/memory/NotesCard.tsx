import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { useLoad } from "../../api/hooks";
import { Field, Form } from "../../ui/Form";
import { Markdown } from "../../ui/Markdown";
import { Card } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { isConflict, loadBook, type Notes } from "./api";
import { Newer } from "./Newer";

/** Outside the component, so that a look at another view does not lose it. */
const draft = signal<Notes | undefined>(undefined);

export function NotesCard(): JSX.Element {
  const notes = useLoad((signal) => loadBook("", signal).then((book) => book.notes));
  const edit = (): void => {
    draft.value = notes.value;
  };
  const editable = notes.value && !draft.value && (
    <button type="button" disabled={notes.busy} onClick={edit}>
      编辑笔记
    </button>
  );
  return (
    <Card title="笔记" actions={editable}>
      {draft.value ? (
        <Editor typed={draft.value} onEnd={notes.reload} />
      ) : (
        <Loaded from={notes}>
          {({ content }) =>
            content.trim() ? (
              <Markdown text={content} />
            ) : (
              <Empty title="还没有笔记">写下投资目标和原则，助手在每个对话里都会参考。</Empty>
            )
          }
        </Loaded>
      )}
    </Card>
  );
}

function Editor({ typed, onEnd }: { typed: Notes; onEnd: () => void }): JSX.Element {
  const [newer, setNewer] = useState<Notes>();
  const end = (): void => {
    draft.value = undefined;
    onEnd();
  };
  const save = async (): Promise<void> => {
    const body = { content: typed.content, revision: (newer ?? typed).revision };
    try {
      await api("PUT", "api/memory/notes", { body });
    } catch (error) {
      if (isConflict(error)) setNewer((await loadBook()).notes);
      throw error;
    }
    end();
  };
  return (
    <Form verb="保存" action={save} onCancel={end}>
      <Field label="笔记内容" hint="支持 Markdown，最多 50,000 字。">
        <textarea
          rows={14}
          value={typed.content}
          onInput={(event) => {
            draft.value = { ...typed, content: event.currentTarget.value };
          }}
        />
      </Field>
      {newer && <Newer text={newer.content} />}
    </Form>
  );
}
