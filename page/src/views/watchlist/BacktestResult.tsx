import { createSeriesMarkers, type IChartApi, LineSeries } from "lightweight-charts";
import type { JSX } from "preact";
import { useCallback } from "preact/hooks";
import { count, decimal, type Figure, large, percent, price } from "../../format";
import { Stat } from "../../ui/Page";
import { Signed } from "../../ui/Signed";
import { Empty } from "../../ui/States";
import { type Column, Table } from "../../ui/Table";
import { Chart, type Colour, QUIET } from "./Chart";
import { money } from "./market";

interface Trade extends Record<"price" | "shares" | "fee" | "profit", Figure> {
  date: string;
  side: "buy" | "sell";
}

type Percentage =
  "total_return" | "annual_return" | "buy_hold_return" | "max_drawdown" | "win_rate";

export interface Report
  extends Record<`${Percentage}_pct` | "sharpe" | "fees" | "final_equity", Figure> {
  currency: string;
  trades: Trade[];
  open_position: { shares: number; price: number } | null;
  curve: { date: string; equity: number; buy_hold: number }[];
}

const TRADES: Column<Trade>[] = [
  { title: "日期", cell: (trade) => trade.date },
  { title: "方向", cell: (trade) => (trade.side === "buy" ? "买入" : "卖出") },
  { title: "价格", numeric: true, cell: (trade) => price(trade.price) },
  { title: "数量", numeric: true, cell: (trade) => count(trade.shares) },
  { title: "税费", numeric: true, cell: (trade) => decimal(trade.fee) },
  { title: "盈亏", numeric: true, cell: (trade) => <Signed value={trade.profit} /> },
];

export function BacktestResult({ report, text }: { report: Report; text: string }): JSX.Element {
  // The text's first paragraph says what was tested, on which data, and with what warnings.
  const [, ...heading] = text.split("\n\n", 1).join().split("\n");
  const isWarning = (line: string): boolean => line.startsWith("注意");
  const warnings = heading.filter(isWarning).join("\n");
  const { trades, open_position: held } = report;
  const unit = money(report.currency);
  return (
    <section class="stack" aria-label="回测结果">
      {warnings && <p class="notice problem">{warnings}</p>}
      <dl class="stats watchlist-figures">
        <Stat label="总收益率">
          <Signed value={report.total_return_pct} format={percent} />
        </Stat>
        <Stat label="买入持有">
          <Signed value={report.buy_hold_return_pct} format={percent} />
        </Stat>
        <Stat label="年化收益率">
          <Signed value={report.annual_return_pct} format={percent} />
        </Stat>
        <Stat label="最大回撤">{percent(report.max_drawdown_pct)}</Stat>
        <Stat label="夏普比率">{decimal(report.sharpe)}</Stat>
        <Stat label="胜率">{percent(report.win_rate_pct)}</Stat>
        <Stat label={`期末资产（${unit}）`}>{decimal(report.final_equity)}</Stat>
        <Stat label={`税费（${unit}）`}>{decimal(report.fees)}</Stat>
      </dl>
      <EquityCurve report={report} />
      <small class="lines">{heading.filter((line) => !isWarning(line)).join("\n")}</small>
      {trades.length === 0 ? (
        <Empty title="区间内没有成交" />
      ) : (
        <Table label="交易记录" columns={TRADES} rows={trades} id={(_, index) => index} />
      )}
      {held && (
        <small>
          期末持仓 {count(held.shares)}，按最后收盘价 {price(held.price)} 计值，不计入胜率。
        </small>
      )}
      <details>
        <summary>假设与完整结果</summary>
        <small class="lines">{text}</small>
      </details>
      <small>回测仅供参考，历史表现不代表未来。</small>
    </section>
  );
}

function EquityCurve({ report: { curve, trades } }: { report: Report }): JSX.Element {
  const draw = useCallback(
    (chart: IChartApi, colour: Colour) => {
      const line = (key: "equity" | "buy_hold", color: string, lineWidth: 1 | 2) => {
        const priceFormat = { type: "custom", formatter: large } as const;
        const series = chart.addSeries(LineSeries, { ...QUIET, color, lineWidth, priceFormat });
        series.setData(curve.map((point) => ({ time: point.date, value: point[key] })));
        return series;
      };
      line("buy_hold", colour("curve-0"), 1);
      const equity = line("equity", colour("curve-1"), 2);
      const marks = {
        buy: { position: "belowBar", shape: "arrowUp", color: colour("up"), text: "买" },
        sell: { position: "aboveBar", shape: "arrowDown", color: colour("down"), text: "卖" },
      } as const;
      createSeriesMarkers(
        equity,
        trades.map(({ date, side }) => ({ time: date, ...marks[side] })),
      );
      chart.timeScale().fitContent();
      return equity;
    },
    [curve, trades],
  );
  return (
    <Chart
      label="收益曲线"
      class="watchlist-equity"
      points={curve}
      draw={draw}
      level={(point) => point.equity}
      readout={(point) => (
        <p>
          <strong>{point.date}</strong>
          <span class="watchlist-curve-1">策略 {decimal(point.equity)}</span>
          <span class="watchlist-curve-0">买入持有 {decimal(point.buy_hold)}</span>
        </p>
      )}
    />
  );
}
