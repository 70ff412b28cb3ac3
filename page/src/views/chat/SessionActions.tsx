import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { path, send } from "../../api/client";
import { save } from "../../api/files";
import { useAction } from "../../api/hooks";
import { href } from "../../shell/route";
import { Confirm, Dialog } from "../../ui/Dialog";
import { Field, Form } from "../../ui/Form";
import { IconButton } from "../../ui/Icon";
import { Problem } from "../../ui/States";
import { conversationOf } from "./conversation";
import { changeSession, type Session, titleOf } from "./sessions";

export function SessionActions({ session }: { session: Session }): JSX.Element {
  const [asking, setAsking] = useState<"rename" | "delete">();
  const { run, error } = useAction();
  const { id, pinned } = session;
  const close = (): void => setAsking(undefined);
  const download = async (): Promise<void> => {
    const response = await send("GET", path`api/sessions/${id}/export`);
    save(`${titleOf(session)}.md`, await response.blob());
  };
  const remove = async (): Promise<void> => {
    await conversationOf(id).delete();
    location.replace(href("chat"));
  };
  return (
    <>
      <IconButton icon="edit" label="重命名" onClick={() => setAsking("rename")} />
      <IconButton
        icon="pin"
        label={pinned ? "取消置顶" : "置顶"}
        onClick={() => run(() => changeSession(id, { pinned: !pinned }))}
      />
      <IconButton icon="download" label="导出" onClick={() => run(download)} />
      <IconButton icon="trash" label="删除对话" onClick={() => setAsking("delete")} />
      <Problem text={error} />
      {asking === "rename" && (
        <Dialog title="重命名" onClose={close}>
          <Form
            verb="保存"
            onCancel={close}
            action={({ title = "" }) => changeSession(id, { title }).then(close)}
          >
            <Field label="标题">
              <input name="title" defaultValue={session.title ?? ""} maxLength={100} required />
            </Field>
          </Form>
        </Dialog>
      )}
      {asking === "delete" && (
        <Confirm title="删除对话" verb="删除" action={remove} onClose={close}>
          <p>“{titleOf(session)}”的全部消息将被删除，无法恢复。持仓、记忆和文件不受影响。</p>
        </Confirm>
      )}
    </>
  );
}
