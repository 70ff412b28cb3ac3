import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { runTool } from "../../api/tools";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Options } from "../../ui/Options";
import { type Target, TargetField } from "./TargetsCard";

export const CONDITIONS = {
  below: "价格跌到",
  above: "价格涨到",
  rise: "当日涨幅达到",
  fall: "当日跌幅达到",
  change: "当日涨跌幅达到",
  limit_up: "涨停",
  limit_down: "跌停",
  volume: "量比达到",
  below_cost: "比持仓成本低",
};

export type Condition = keyof typeof CONDITIONS;

/** What a condition's value is, if it takes one. */
export function measure(condition: Condition): "价格" | "量比" | "幅度（%）" | undefined {
  if (condition === "limit_up" || condition === "limit_down") return undefined;
  if (condition === "above" || condition === "below") return "价格";
  return condition === "volume" ? "量比" : "幅度（%）";
}

interface Props {
  targets: Target[];
  /** With the server's account of the alert, if one was made. */
  onClose: (said?: string) => void;
}

export function NewAlert({ targets, onClose }: Props): JSX.Element {
  const [condition, setCondition] = useState<Condition>("below");
  const label = measure(condition);
  const create = async ({ symbol, value, cooldown, target }: Values): Promise<void> => {
    const figures = { value: value && Number(value), cooldown_minutes: Number(cooldown) };
    const args = { action: "create", symbol, condition, target, ...figures };
    const { text } = await runTool("price_alert", args);
    onClose(text.replace(/取消：\/alert cancel \d+/, "").trim());
  };
  return (
    <Dialog title="新建价格提醒" onClose={() => onClose()}>
      <Form verb="创建" action={create} onCancel={() => onClose()}>
        <Field label="股票">
          <input name="symbol" required placeholder="代码、名称或拼音缩写" />
        </Field>
        <div class="fields">
          <Field label="条件">
            <select onChange={(event) => setCondition(event.currentTarget.value as Condition)}>
              <Options of={CONDITIONS} />
            </select>
          </Field>
          {label && (
            <Field key={label} label={label}>
              <input name="value" type="number" min="0" step="any" required />
            </Field>
          )}
          <Field label="最短间隔（分钟）">
            <input name="cooldown" type="number" min="1" max="1440" required defaultValue="30" />
          </Field>
        </div>
        <TargetField targets={targets} />
      </Form>
    </Dialog>
  );
}
