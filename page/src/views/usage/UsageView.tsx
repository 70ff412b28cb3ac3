import "./usage.css";
import type { JSX } from "preact";
import { api } from "../../api/client";
import { useLoad } from "../../api/hooks";
import { count, large, percent } from "../../format";
import { IconButton } from "../../ui/Icon";
import { Card, Page, Stat } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { type Column, Table } from "../../ui/Table";

interface Day {
  date: string;
  tokens: number;
  input_tokens: number;
  cached_tokens: number;
  output_tokens: number;
  calls: number;
}

interface Usage {
  /** From today backwards. */
  days: [Day, ...Day[]];
  budget: number | null;
  timezone: string | null;
  deployment: { today: Day; budget: number | null } | null;
}

const FIGURES: [string, Exclude<keyof Day, "date">][] = [
  ["调用次数", "calls"],
  ["输入", "input_tokens"],
  ["其中缓存命中", "cached_tokens"],
  ["输出", "output_tokens"],
];

const COLUMNS: Column<Day>[] = [
  { title: "日期", cell: (day) => day.date },
  ...[...FIGURES, ["合计 token", "tokens"] as const].map(([title, field]) => ({
    title,
    numeric: true,
    cell: (day: Day) => count(day[field]),
  })),
];

export function UsageView(): JSX.Element {
  const usage = useLoad((signal) => api<Usage>("GET", "api/usage", { signal }));
  return (
    <Page title="用量" actions={<IconButton icon="refresh" label="刷新" onClick={usage.reload} />}>
      <Loaded from={usage}>
        {({ days, budget, timezone, deployment }) => (
          <>
            <div class="usage-today">
              <Today title="我的今日用量" today={days[0]} budget={budget} />
              {deployment && <Today title="所有用户的今日用量" {...deployment} />}
            </div>
            <Recent days={days} />
            <small>
              用量以服务商返回的 token 数为准，费用请看服务商的账单。预算在每天零点
              {timezone === "Asia/Shanghai" ? "（北京时间）" : timezone && `（${timezone}）`}恢复。
            </small>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Today(props: { title: string; today: Day; budget: number | null }): JSX.Element {
  const { title, today, budget } = props;
  return (
    <Card title={title} actions={<small>{today.date}</small>}>
      <p>
        <strong class="usage-total">{count(today.tokens)}</strong> token{" "}
        <span class="muted usage-budget">
          {budget
            ? `预算 ${large(budget)}，已用 ${percent((today.tokens / budget) * 100)}`
            : "未设预算"}
        </span>
      </p>
      {budget && <progress aria-label="已用预算" max={budget} value={today.tokens} />}
      {budget && today.tokens >= budget && (
        <p class="notice problem">今天的预算已用完，明天恢复。不需要模型的功能仍然可用。</p>
      )}
      <dl class="usage-figures">
        {FIGURES.map(([label, field]) => (
          <Stat key={field} label={label}>
            {large(today[field])}
          </Stat>
        ))}
      </dl>
    </Card>
  );
}

function Recent({ days }: { days: Day[] }): JSX.Element {
  const used = days.filter((day) => day.calls > 0);
  const most = Math.max(1, ...days.map((day) => day.tokens));
  return (
    <Card title={`最近 ${days.length} 天`}>
      {used.length === 0 ? (
        <Empty title="还没有用量">向助手提问之后，这里会按天列出消耗的 token。</Empty>
      ) : (
        <>
          <div aria-hidden="true">
            <div class="usage-bars">
              {[...days].reverse().map(({ date, tokens }) => (
                <i
                  key={date}
                  title={`${date}：${count(tokens)}`}
                  style={{ height: `${(tokens / most) * 100}%` }}
                />
              ))}
            </div>
            <div class="heading">
              <small>{days.at(-1)?.date}</small>
              <small>今天</small>
            </div>
          </div>
          <Table label="每日用量" columns={COLUMNS} rows={used} id={(day) => day.date} />
        </>
      )}
    </Card>
  );
}
