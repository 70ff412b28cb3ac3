import type { JSX } from "preact";
import { type Figure, percent } from "../../format";
import { href } from "../../shell/route";
import { Signed } from "../../ui/Signed";
import { type Column, Table } from "../../ui/Table";

const UNSCORED = {
  pending: "待评",
  no_view: "不计分",
  untradable: "无法成交",
  unpriced: "缺少行情",
};

interface Score {
  days: number;
  status: "scored" | keyof typeof UNSCORED;
  gain_pct?: Figure;
  stuck?: boolean;
}

export interface Call {
  symbol: string;
  name: string;
  date: string;
  verdict: string;
  counted: boolean | null;
  scores: Score[];
}

function outcome({ status, gain_pct, stuck }: Score): JSX.Element {
  if (status !== "scored") return <span class="muted">{UNSCORED[status]}</span>;
  return (
    <>
      <Signed value={gain_pct} format={percent} /> {stuck && <small>未能退出，按最后收盘价</small>}
    </>
  );
}

export function RecentCalls({ calls }: { calls: Call[] }): JSX.Element {
  const horizons = (calls[0]?.scores ?? []).map(
    ({ days }, at): Column<Call> => ({
      title: `${days} 个交易日`,
      numeric: true,
      cell: ({ scores }) => scores[at] && outcome(scores[at]),
    }),
  );
  const call: Column<Call> = {
    title: "结论",
    cell: ({ symbol, name, date, verdict, counted }) => (
      <div class="row">
        <a href={href("watchlist", symbol)}>{name || symbol}</a>
        <span class="tag accent">{verdict}</span>
        <small>
          {date}
          {counted === false && "，同股同日不重复计入"}
        </small>
      </div>
    ),
  };
  return (
    <>
      <h3>你最近得到的结论</h3>
      <Table label="最近的结论" columns={[call, ...horizons]} rows={calls} id={(_, at) => at} />
    </>
  );
}
