import type { JSX } from "preact";
import { count, decimal, moment, percent, price, sourceName } from "../../format";
import { href } from "../../shell/route";
import { Signed } from "../../ui/Signed";
import { type Column, Table } from "../../ui/Table";
import type { Holding, Position } from "./data";

const SECURITY: Column<Holding> = {
  title: "证券",
  cell: ({ symbol, name, currency, unlisted }) => (
    <>
      {unlisted ? (name ?? symbol) : <a href={href("watchlist", symbol)}>{name ?? symbol}</a>}
      <small class="portfolio-line figure">
        {symbol} · {currency}
      </small>
    </>
  ),
};

const REALISED: Column<Holding> = {
  title: "已实现盈亏",
  numeric: true,
  cell: (row) => <Signed value={row.realized_pnl} />,
};

/** What needs no quote. */
export const AT_COST: Column<Holding>[] = [
  SECURITY,
  { title: "数量", numeric: true, cell: (row) => count(row.shares) },
  { title: "买入均价", numeric: true, cell: (row) => price(row.avg_cost) },
  { title: "摊薄成本", numeric: true, cell: (row) => price(row.diluted_cost) },
];

function Price({ row }: { row: Position }): JSX.Element {
  if (row.price == null) return <span class="tag warning">无行情</span>;
  return (
    <>
      {row.suspended && <span class="tag warning">停牌</span>}
      {row.stale && <span class="tag warning">已过时</span>} {price(row.price)}
      <small class="portfolio-line">
        {moment(row.as_of)} {sourceName(row.source)}
      </small>
    </>
  );
}

export function Positions({ rows, day }: { rows: Position[]; day: string }): JSX.Element {
  const columns: Column<Position>[] = [
    ...AT_COST,
    { title: "现价", numeric: true, cell: (row) => <Price row={row} /> },
    { title: "市值", numeric: true, cell: (row) => decimal(row.market_value) },
    { title: "仓位", numeric: true, cell: (row) => percent(row.weight_pct) },
    { title: day, numeric: true, cell: (row) => <Signed value={row.day_pnl} /> },
    { title: "浮动盈亏", numeric: true, cell: (row) => <Signed value={row.unrealized_pnl} /> },
    REALISED,
  ];
  return (
    <>
      <Table label="持仓" columns={columns} rows={rows} id={(row) => row.symbol} />
      <small>
        金额以各自的币种计。买入均价不含费用；摊薄成本计入费用、分红和卖出所得；浮动盈亏按含买入费用的均价计算。
      </small>
    </>
  );
}

export function Closed({ rows }: { rows: Position[] }): JSX.Element {
  const columns: Column<Position>[] = [
    SECURITY,
    REALISED,
    { title: "税后分红", numeric: true, cell: (row) => decimal(row.dividends) },
  ];
  return <Table label="已清仓" columns={columns} rows={rows} id={(row) => row.symbol} />;
}
