import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { MODES } from "../../analysts";
import { api } from "../../api/client";
import { useLoad } from "../../api/hooks";
import { type Outcome, succeeded } from "../../api/tools";
import { type Figure, percent, UNKNOWN } from "../../format";
import { Card } from "../../ui/Page";
import { Signed } from "../../ui/Signed";
import { Empty, Loaded } from "../../ui/States";
import { type Column, Table } from "../../ui/Table";
import { type Call, RecentCalls } from "./RecentCalls";

interface Sample {
  sample: number;
  hit_rate_pct: Figure;
  mean_pct: Figure;
}

interface Horizon extends Record<"calls" | "over_index" | "always_buying", Sample> {
  days: number;
  no_view: number;
  untradable: number;
  unpriced: number;
}

interface Track {
  least_sample: number;
  horizons: Horizon[];
  modes: { name: string; horizons: Horizon[] }[];
  strategies: { title: string; horizons: Horizon[] }[];
  recent: Call[];
}

function mean({ mean_pct, sample }: Sample): JSX.Element {
  return (
    <>
      <Signed value={mean_pct} format={percent} /> {sample > 0 && <small>{sample} 个</small>}
    </>
  );
}

const COLUMNS: Column<Horizon>[] = [
  { title: "期限", cell: ({ days }) => `${days} 个交易日` },
  { title: "平均收益", numeric: true, cell: (row) => mean(row.calls) },
  {
    title: "命中率",
    numeric: true,
    cell: ({ calls }) =>
      calls.sample > 0 && calls.hit_rate_pct == null ? "样本不足" : percent(calls.hit_rate_pct),
  },
  { title: "相对指数", numeric: true, cell: (row) => mean(row.over_index) },
  { title: "若一律买入", numeric: true, cell: (row) => mean(row.always_buying) },
  {
    title: "样本之外",
    numeric: true,
    cell: (row) =>
      Object.entries({ 观望: row.no_view, 无法成交: row.untradable, 缺少行情: row.unpriced })
        .flatMap(([why, count]) => (count > 0 ? [`${why} ${count}`] : []))
        .join("，") || UNKNOWN,
  },
];

async function load(signal: AbortSignal): Promise<Track> {
  const outcome = await api<Outcome<Track>>("GET", "api/investment/track-record", { signal });
  return succeeded(outcome).data;
}

export function TrackRecord(): JSX.Element {
  return (
    <Card title="历史战绩">
      <Loaded from={useLoad(load)}>{(track) => <Scores track={track} />}</Loaded>
    </Card>
  );
}

function Scores({ track }: { track: Track }): JSX.Element {
  const [chosen, choose] = useState(0);
  const scopes = [
    { title: "全部结论", horizons: track.horizons },
    ...track.modes.map((it) => ({ ...it, title: `${MODES[it.name] ?? it.name}模式` })),
    ...track.strategies.map((it) => ({ ...it, title: `策略：${it.title}` })),
  ];
  if (scopes.length === 1 && track.recent.length === 0) {
    return <Empty title="还没有战绩">每个评级都会存档，并在 1、5、20 个交易日后计分。</Empty>;
  }
  return (
    <>
      <div class="heading">
        <select
          aria-label="统计范围"
          onChange={(event) => choose(event.currentTarget.selectedIndex)}
        >
          {scopes.map(({ title }) => (
            <option key={title}>{title}</option>
          ))}
        </select>
        <small>含本服务所有用户得到的结论；不足 {track.least_sample} 个不给命中率</small>
      </div>
      <Table
        label="战绩"
        columns={COLUMNS}
        rows={scopes[chosen]?.horizons ?? []}
        id={(it) => it.days}
      />
      {track.recent.length > 0 && <RecentCalls calls={track.recent} />}
      <small>
        从结论之后第一个可成交的开盘价算起，已计分红送转，收益为正即命中。买入按扣费后的盈亏，持有按涨跌，卖出按卖出再买回比一直持有多得的部分，观望不计。指数为沪深300、恒生指数或标普500。过往表现不代表未来。
      </small>
    </>
  );
}
