import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Loading, useAction } from "../../api/hooks";
import { runTool } from "../../api/tools";
import { Confirm, Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Card } from "../../ui/Page";
import { Empty, Loaded, Problem } from "../../ui/States";

export interface Target {
  name: string;
  /** Of its service. */
  title: string;
  own: boolean;
}

export function destination(target: string | null): string {
  return target ? `“${target}”` : "对话";
}

export function TargetField({ targets }: { targets: Target[] }): JSX.Element {
  return (
    <Field label="发到" hint={targets.length > 0 ? undefined : "添加推送目标后，可以发到手机。"}>
      <select name="target">
        <option value="">对话</option>
        {targets.map(({ name, title }) => (
          <option key={name} value={name}>
            {name}（{title}）
          </option>
        ))}
      </select>
    </Field>
  );
}

export function TargetsCard({ list }: { list: Loading<{ targets: Target[] }> }): JSX.Element {
  const [open, setOpen] = useState<Target | "new">();
  const close = (): void => {
    setOpen(undefined);
    list.reload();
  };
  const add = list.value && (
    <button type="button" onClick={() => setOpen("new")}>
      添加目标
    </button>
  );
  return (
    <Card title="推送目标" actions={add}>
      <Loaded from={list}>
        {({ targets }) =>
          targets.length > 0 ? (
            <ul class="tasks-list">
              {targets.map((target) => (
                <Row key={target.name} target={target} onRemove={() => setOpen(target)} />
              ))}
            </ul>
          ) : (
            <Empty title="还没有推送目标">添加后，任务、提醒和简报都可以发到手机。</Empty>
          )
        }
      </Loaded>
      {open === "new" && <NewTarget onClose={close} />}
      {typeof open === "object" && (
        <Confirm
          title="移除这个推送目标？"
          verb="移除"
          action={() => runTool("push_target", { action: "remove", name: open.name })}
          onClose={close}
        >
          <p>发到“{open.name}”的任务、提醒和简报将无法送到那里。</p>
        </Confirm>
      )}
    </Card>
  );
}

function Row({ target, onRemove }: { target: Target; onRemove: () => void }): JSX.Element {
  const { run, busy, error } = useAction();
  const [said, setSaid] = useState("");
  const test = async (): Promise<void> => {
    setSaid("");
    setSaid((await runTool("push_target", { action: "test", name: target.name })).text);
  };
  return (
    <li>
      <div>
        {target.name}
        <small class="tasks-below" role="status">
          {said || target.title}
        </small>
      </div>
      <button type="button" class="small" aria-busy={busy} onClick={() => run(test)}>
        测试
      </button>
      {target.own ? (
        <button type="button" class="small" onClick={onRemove}>
          移除
        </button>
      ) : (
        <span class="tag">管理员配置</span>
      )}
      <Problem text={error} />
    </li>
  );
}

function NewTarget({ onClose }: { onClose: () => void }): JSX.Element {
  const add = (values: Values): Promise<void> =>
    runTool("push_target", { action: "add", ...values }).then(onClose);
  return (
    <Dialog title="添加推送目标" onClose={onClose}>
      <Form verb="添加" action={add} onCancel={onClose}>
        <Field label="名称" hint="可用汉字、字母、数字、- 和 _。">
          <input name="name" required maxLength={20} placeholder="如：手机" />
        </Field>
        <Field
          label="地址或 key"
          hint="飞书、企业微信、钉钉群机器人的地址，或 Server酱、PushPlus、Bark 的 key。保存后不再显示。"
        >
          <input name="url" required autocomplete="off" spellcheck={false} />
        </Field>
        <Field label="签名密钥" hint="飞书、钉钉机器人开启了签名才需要。">
          <input name="secret" autocomplete="off" spellcheck={false} />
        </Field>
      </Form>
    </Dialog>
  );
}
