import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { newKey, runToolOnce } from "../../api/tools";
import { MARKETS } from "../../markets";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Options } from "../../ui/Options";
import { type Target, TargetField } from "./TargetsCard";
import { KINDS } from "./task";
import { REPEATS, ruleOf, WEEKDAYS, ZONE, zoneName } from "./timing";

const HINTS: Record<string, string> = {
  model: "到时交给助手去做，如：总结我的持仓今天的表现。会消耗 token。",
  reminder: "到时原样发给你，不需要模型。",
  heartbeat: "助手按这份清单检查，没有情况就不发消息。会消耗 token。",
};

interface Props {
  targets: Target[];
  onClose: () => void;
}

export function NewTask({ targets, onClose }: Props): JSX.Element {
  const [kind, setKind] = useState("model");
  const [repeat, setRepeat] = useState("trading");
  const [key] = useState(newKey);
  const create = async (values: Values): Promise<void> => {
    const { description, prompt, target } = values;
    const kinds = { remind_only: kind === "reminder", heartbeat: kind === "heartbeat" };
    const args = { description, prompt, target, ...kinds, ...ruleOf(values) };
    await runToolOnce(key, "schedule_task", args);
    onClose();
  };
  return (
    <Dialog title="新建任务" onClose={onClose}>
      <Form verb="创建" action={create} onCancel={onClose}>
        <Field label="名称">
          <input name="description" required maxLength={200} placeholder="如：收盘总结" />
        </Field>
        <Field label="类型">
          <select onChange={(event) => setKind(event.currentTarget.value)}>
            <Options of={KINDS} />
          </select>
        </Field>
        <Field label="内容" hint={HINTS[kind]}>
          <textarea name="prompt" rows={3} required />
        </Field>
        <div class="fields">
          <Field label="重复">
            <select name="repeat" onChange={(event) => setRepeat(event.currentTarget.value)}>
              <Options of={REPEATS} />
            </select>
          </Field>
          {repeat === "trading" && (
            <Field label="市场">
              <select name="market">
                <Options of={MARKETS} />
              </select>
            </Field>
          )}
          {repeat === "weekly" && (
            <Field label="星期">
              <select name="weekday">
                <Options of={WEEKDAYS} />
              </select>
            </Field>
          )}
          {repeat !== "once" && repeat !== "cron" && (
            <Field label={zoneName(ZONE)}>
              <input name="time" type="time" required defaultValue="15:30" />
            </Field>
          )}
        </div>
        {repeat === "once" && (
          <Field label={zoneName(ZONE)}>
            <input name="at" type="datetime-local" required />
          </Field>
        )}
        {repeat === "cron" && (
          <Field
            label="分 时 日 月 周"
            hint={`按${zoneName(ZONE)}。如 0 9 1 * * 是每月 1 日 9 点。`}
          >
            <input name="cron" required />
          </Field>
        )}
        <TargetField targets={targets} />
      </Form>
    </Dialog>
  );
}
