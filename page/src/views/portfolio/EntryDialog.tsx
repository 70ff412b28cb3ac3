import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { ApiError } from "../../api/client";
import { newKey, runToolOnce } from "../../api/tools";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { TOOL } from "./data";

/** Each action's word, and the labels of its figures by their arguments. */
const ACTIONS: Record<string, [string, Record<string, string>]> = {
  buy: ["买入", { shares: "数量（股）", price: "成交价", fee: "费用" }],
  sell: ["卖出", { shares: "数量（股）", price: "成交价", fee: "费用" }],
  opening: ["期初持仓", { shares: "数量（股）", price: "每股成本" }],
  dividend: ["分红", { amount: "分红总额" }],
  dividend_tax: ["红利税", { amount: "税款总额" }],
  bonus: ["送转股", { shares: "新增股数" }],
  split: ["拆合股", { from: "每几股", to: "变为几股" }],
  cash: ["设置现金余额", { amount: "现在的余额" }],
};

/** Reads 1,500.5 and full-width digits, and refuses a comma that may be a decimal point. */
function figure(label: string, typed: string): number {
  const text = typed.normalize("NFKC").replace("。", ".");
  if (!/^-?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$/.test(text) || !/\d/.test(text)) {
    throw new Error(`${label}“${typed}”不是数字。`);
  }
  return Number(text.replaceAll(",", ""));
}

interface Props {
  onClose: () => void;
  onDone: (news: string) => void;
}

export function EntryDialog({ onClose, onDone }: Props): JSX.Element {
  const [action, setAction] = useState("buy");
  // One key for the dialog, so that sending again after a lost answer books nothing more.
  const [key] = useState(newKey);
  const unanswered = useRef(false);
  // A new dialog has a new key, so the ledger must show whether this one booked.
  const close = (): void =>
    unanswered.current
      ? onDone("没有收到记账的结果，它可能已经记入。再记之前，请先刷新并核对下面的交易记录。")
      : onClose();
  const figures = Object.entries(ACTIONS[action]?.[1] ?? {});
  const book = async (values: Values): Promise<void> => {
    const numbers = figures.flatMap(([name, label]) => {
      const typed = values[name];
      return typed ? [[name, figure(label, typed)]] : [];
    });
    const args = { ...values, ...Object.fromEntries(numbers), action };
    const earlier = unanswered.current;
    unanswered.current = true;
    try {
      onDone((await runToolOnce(key, TOOL, args)).text);
    } catch (error) {
      const status = error instanceof ApiError ? error.status : 0;
      if (status > 0 && status < 500) unanswered.current = earlier;
      if (status !== 409) throw error;
      onDone("上一次提交其实已经记账，修改后的内容没有记入。请核对下面的交易记录。");
    }
  };
  return (
    <Dialog title="记一笔" onClose={close}>
      <Form verb="记账" action={book} onCancel={close}>
        <div class="fields">
          <Field label="类型">
            <select value={action} onChange={(event) => setAction(event.currentTarget.value)}>
              {Object.entries(ACTIONS).map(([name, [word]]) => (
                <option key={name} value={name}>
                  {word}
                </option>
              ))}
            </select>
          </Field>
          {action === "cash" ? (
            <Field label="币种">
              <select name="currency">
                <option value="CNY">人民币</option>
                <option value="HKD">港元</option>
                <option value="USD">美元</option>
              </select>
            </Field>
          ) : (
            <>
              <Field label="证券">
                <input name="symbol" required placeholder="代码或名称" autocomplete="off" />
              </Field>
              <Field label="日期" hint="留空为今天">
                <input name="date" type="date" />
              </Field>
            </>
          )}
          {figures.map(([name, label]) => (
            <Field key={name} label={label} hint={name === "fee" ? "可留空" : undefined}>
              <input name={name} required={name !== "fee"} inputMode="decimal" autocomplete="off" />
            </Field>
          ))}
        </div>
        {action !== "cash" && (
          <label class="row muted">
            <input type="checkbox" name="asset_type" value="otc" />
            场外基金等没有行情的品种
          </label>
        )}
      </Form>
    </Dialog>
  );
}
