import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useAction, useLoad } from "../../api/hooks";
import { runTool } from "../../api/tools";
import { moment } from "../../format";
import { MARKETS, type Market } from "../../markets";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Options } from "../../ui/Options";
import { Card } from "../../ui/Page";
import { Empty, Loaded, Problem } from "../../ui/States";
import { listing } from "./listing";
import { destination, type Target, TargetField } from "./TargetsCard";

const KINDS = { open: "盘前简报", close: "收盘复盘" };

interface Subscription {
  market: Market;
  kind: keyof typeof KINDS;
  target: string | null;
  report: boolean;
  from_settings: boolean;
  next: string | null;
}

export function BriefsCard({ targets }: { targets: Target[] }): JSX.Element {
  const list = useLoad((signal) =>
    listing<{ subscriptions: Subscription[] }>("api/investment/briefs", signal),
  );
  const [adding, setAdding] = useState(false);
  const action = useAction();
  const row = ({ market, kind, ...it }: Subscription): JSX.Element => {
    const end = (): Promise<unknown> =>
      runTool("market_push", { action: "unsubscribe", market, kind }).finally(list.reload);
    return (
      <li key={market + kind}>
        <div>
          {MARKETS[market]}
          {KINDS[kind]} {it.report && <span class="tag accent">附投资报告</span>}
          <small class="tasks-below">
            下次 {moment(it.next)} · 发到{destination(it.target)}
          </small>
        </div>
        {it.from_settings ? (
          <span class="tag">管理员配置</span>
        ) : (
          <button type="button" class="small" onClick={() => action.run(end)}>
            退订
          </button>
        )}
      </li>
    );
  };
  const close = (): void => {
    setAdding(false);
    list.reload();
  };
  const add = list.value && (
    <button type="button" onClick={() => setAdding(true)}>
      订阅简报
    </button>
  );
  return (
    <Card title="每日简报" actions={add}>
      <Problem text={action.error} />
      <Loaded from={list}>
        {({ subscriptions }) =>
          subscriptions.length > 0 ? (
            <ul class="tasks-list">{subscriptions.map(row)}</ul>
          ) : (
            <Empty title="还没有订阅">每个交易日推送指数、板块、你的盈亏和公告。</Empty>
          )
        }
      </Loaded>
      {adding && <Subscribe targets={targets} onClose={close} />}
    </Card>
  );
}

function Subscribe({ targets, onClose }: { targets: Target[]; onClose: () => void }): JSX.Element {
  const [kind, setKind] = useState("");
  const subscribe = ({ report, ...rest }: Values): Promise<void> =>
    runTool("market_push", { action: "subscribe", ...rest, report: !!report }).then(onClose);
  return (
    <Dialog title="订阅简报" onClose={onClose}>
      <Form verb="订阅" action={subscribe} onCancel={onClose}>
        <div class="fields">
          <Field label="市场">
            <select name="market">
              <Options of={MARKETS} />
            </select>
          </Field>
          <Field label="简报">
            <select name="kind" onChange={(event) => setKind(event.currentTarget.value)}>
              <Options of={{ "": "盘前和收盘", ...KINDS }} />
            </select>
          </Field>
        </div>
        <TargetField targets={targets} />
        {kind !== "open" && (
          <label class="row">
            <input name="report" type="checkbox" />
            收盘后再推送投资报告（消耗 token）
          </label>
        )}
      </Form>
    </Dialog>
  );
}
