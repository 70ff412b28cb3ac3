import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api, path } from "../../api/client";
import { runTool } from "../../api/tools";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { isConflict, loadBook, type Memory } from "./api";
import { Newer } from "./Newer";

/** Edits `memory`, or adds one. */
export function MemoryDialog(props: { memory?: Memory; onClose: () => void }): JSX.Element {
  const { memory, onClose } = props;
  const [newer, setNewer] = useState<Memory>();
  const save = async ({ content = "", category = "" }: Values): Promise<void> => {
    if (!memory) return runTool("structured_memory_update", { content, category }).then(onClose);
    const body = { content, category, revision: (newer ?? memory).revision };
    try {
      await api("PATCH", path`api/memory/${memory.id}`, { body });
    } catch (error) {
      if (isConflict(error))
        setNewer((await loadBook()).memories.find((it) => it.id === memory.id));
      throw error;
    }
    onClose();
  };
  return (
    <Dialog title={memory ? "修改记忆" : "添加记忆"} onClose={onClose}>
      <Form verb="保存" action={save} onCancel={onClose}>
        <Field label="内容">
          <textarea name="content" rows={4} required defaultValue={memory?.content} />
        </Field>
        <Field label="分类" hint="可不填，如：偏好、风控。">
          <input name="category" maxLength={40} defaultValue={memory?.category ?? ""} />
        </Field>
        {newer && <Newer text={`${newer.content}\n分类：${newer.category ?? "无"}`} />}
      </Form>
    </Dialog>
  );
}
