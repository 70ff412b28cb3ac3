import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useLoad } from "../../api/hooks";
import { runTool } from "../../api/tools";
import { count, moment, price } from "../../format";
import { href } from "../../shell/route";
import { Confirm } from "../../ui/Dialog";
import { Card } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { type Column, Table } from "../../ui/Table";
import { listing } from "./listing";
import { CONDITIONS, type Condition, measure, NewAlert } from "./NewAlert";
import { destination, type Target } from "./TargetsCard";

interface Alert {
  id: number;
  symbol: string;
  name: string | null;
  condition: Condition;
  value: number | null;
  unit: string;
  cooldown_minutes: number;
  target: string | null;
  holds: boolean;
  fired_at: string | null;
}

function inWords({ condition, value, unit }: Alert): string {
  const [words, what] = [CONDITIONS[condition], measure(condition)];
  if (!what) return words;
  if (what === "价格") return `${words} ${price(value)} ${unit}`;
  return `${words} ${count(value)}${what === "量比" ? "" : "%"}`;
}

export function AlertsCard({ targets }: { targets: Target[] }): JSX.Element {
  const list = useLoad((signal) => listing<{ alerts: Alert[] }>("api/investment/alerts", signal));
  const [open, setOpen] = useState<Alert | "new">();
  const [said, setSaid] = useState<string>();
  const close = (text?: string): void => {
    setOpen(undefined);
    setSaid(text);
    list.reload();
  };
  const columns: Column<Alert>[] = [
    {
      title: "股票",
      cell: (alert) => (
        <>
          <a href={href("watchlist", alert.symbol)}>{alert.name ?? alert.symbol}</a>
          <small class="tasks-below">
            {alert.symbol} · 发到{destination(alert.target)} · 间隔 {alert.cooldown_minutes} 分钟
          </small>
        </>
      ),
    },
    {
      title: "条件",
      cell: (alert) => (
        <>
          {inWords(alert)} {alert.holds && <span class="tag accent">已满足，等待下一次</span>}
        </>
      ),
    },
    { title: "上次触发", cell: (alert) => moment(alert.fired_at) },
    {
      title: "操作",
      numeric: true,
      cell: (alert) => (
        <button type="button" class="small" onClick={() => setOpen(alert)}>
          删除
        </button>
      ),
    },
  ];
  const add = list.value && (
    <button type="button" onClick={() => setOpen("new")}>
      新建提醒
    </button>
  );
  return (
    <Card title="价格提醒" actions={add}>
      {said && (
        <p class="notice" role="status">
          {said}
        </p>
      )}
      <Loaded from={list}>
        {({ alerts }) =>
          alerts.length > 0 ? (
            <Table label="价格提醒" columns={columns} rows={alerts} id={(alert) => alert.id} />
          ) : (
            <Empty title="还没有价格提醒">到价、涨跌幅、涨跌停或放量时通知你。</Empty>
          )
        }
      </Loaded>
      {open === "new" && <NewAlert targets={targets} onClose={close} />}
      {typeof open === "object" && (
        <Confirm
          title="删除这个提醒？"
          verb="删除"
          action={() => runTool("price_alert", { action: "cancel", id: open.id })}
          onClose={() => close()}
        >
          <p>
            {open.name ?? open.symbol} {inWords(open)}
          </p>
        </Confirm>
      )}
    </Card>
  );
}
