import type { JSX } from "preact";
import { decimal, moment, price, sourceName } from "../../format";
import { Card, Stat } from "../../ui/Page";
import { Signed } from "../../ui/Signed";
import { Problem } from "../../ui/States";
import type { Valuation } from "./data";

/** `day` names the day's profit. */
export function Totals({ all, day }: { all: Valuation; day: string }): JSX.Element {
  const { total, subtotals } = all;
  const gaps = [
    [all.unpriced, "没有行情，未计入合计"],
    [all.missing_rates, "没有汇率，未计入合计"],
    [all.missing_day_pnl, `未计入${day}`],
  ] as const;
  const incomplete = gaps.flatMap(([names, why]) =>
    names.length > 0 ? [`${names.join("、")} ${why}。`] : [],
  );
  const foreign = subtotals.some((subtotal) => subtotal.currency !== total.currency);
  return (
    <Card title={foreign ? "合计（折人民币）" : "合计（人民币）"}>
      <dl class="stats">
        <Stat label={total.cash == null ? "持仓市值" : "总资产"}>{decimal(total.assets)}</Stat>
        <Stat label={day}>
          <Signed value={total.day_pnl} />
        </Stat>
        <Stat label="总盈亏">
          <Signed value={total.total_pnl} />
        </Stat>
        <Stat label="浮动盈亏">
          <Signed value={total.unrealized_pnl} />
        </Stat>
        <Stat label="已实现盈亏">
          <Signed value={total.realized_pnl} />
        </Stat>
        <Stat label="税后分红">{decimal(total.dividends)}</Stat>
        {total.cash != null && <Stat label="现金">{decimal(total.cash)}</Stat>}
      </dl>
      <Problem text={incomplete.length > 0 ? `合计不完整：${incomplete.join("")}` : undefined} />
      {foreign && (
        <div>
          {subtotals.map(({ currency, assets, total_pnl, to_cny }) => (
            <small key={currency} class="portfolio-line">
              {currency} 资产 {decimal(assets)}，总盈亏 <Signed value={total_pnl} />
              {to_cny &&
                `，汇率 ${price(to_cny.rate)}（${moment(to_cny.as_of)} ${sourceName(to_cny.source)}）`}
            </small>
          ))}
        </div>
      )}
    </Card>
  );
}
