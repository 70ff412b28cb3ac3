import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api, OWNER } from "../../api/client";
import { newKey } from "../../api/tools";
import { MARKETS } from "../../markets";
import { href } from "../../shell/route";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Options } from "../../ui/Options";
import { awaited } from "./report";

export function NewReport({ onClose }: { onClose: () => void }): JSX.Element {
  const [key] = useState(newKey);
  const run = async ({ market, symbols }: Values): Promise<void> => {
    const { id } = await api<{ id: number }>("POST", "api/investment/reports/run", {
      body: { ...OWNER, market, symbols: symbols?.split(/[\s,，、;；]+/).filter(Boolean) },
      headers: { "Idempotency-Key": key, Prefer: "respond-async" },
    });
    awaited.value = String(id);
    location.hash = href("reports", id);
  };
  return (
    <Dialog title="生成投资报告" onClose={onClose}>
      <Form verb="开始生成" action={run} onCancel={onClose}>
        <Field label="市场">
          <select name="market">
            <Options of={{ "": "全部市场", ...MARKETS }} />
          </select>
        </Field>
        <Field label="股票" hint="不填则分析持仓和自选股。多只用逗号或空格分开。">
          <input name="symbols" placeholder="如：贵州茅台，000001" />
        </Field>
        <small>配置了模型时会逐只评级，需要几分钟，并消耗 token。</small>
      </Form>
    </Dialog>
  );
}
