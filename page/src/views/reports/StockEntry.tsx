import type { JSX } from "preact";
import { count, percent, price } from "../../format";
import { href } from "../../shell/route";
import { Stat } from "../../ui/Page";
import { Signed } from "../../ui/Signed";
import { type Entry, figure } from "./report";

const LEVELS = [
  ["entry", "买入价"],
  ["stop", "止损价"],
  ["target", "目标价"],
] as const;

export function StockEntry({ entry }: { entry: Entry }): JSX.Element {
  const { verdict, held, unit } = entry;
  const warnings = [
    entry.unrated !== null && `未评级：${entry.unrated}`,
    entry.risks.length > 0 && `风险：${entry.risks.join("；")}`,
    entry.missing.length > 0 && `缺少：${entry.missing.join("；")}`,
  ].filter(Boolean);
  return (
    <section class="card" aria-label={entry.title}>
      <header>
        <div class="row">
          <h2>
            <a href={href("watchlist", entry.symbol)}>{entry.title}</a>
          </h2>
          {held && <span class="tag">持有 {count(figure(held.shares))} 股</span>}
          {verdict?.changed && <span class="tag accent">评级有变</span>}
          {verdict?.call.vetoed && <span class="tag warning">风控否决</span>}
        </div>
        <small>{entry.price_line}</small>
      </header>
      <dl class="stats">
        {verdict && (
          <Stat label={`评级（信心 ${verdict.call.confidence}/100）`}>{verdict.action}</Stat>
        )}
        <Stat label="涨跌幅">
          <Signed value={figure(entry.change_pct)} format={percent} />
        </Stat>
        {held && (
          <Stat label={`浮动盈亏（${unit}）`}>
            <Signed value={figure(held.unrealised)} />
          </Stat>
        )}
        {LEVELS.map(
          ([level, word]) =>
            verdict?.call[level] && (
              <Stat key={level} label={`${word}（${unit}）`}>
                {price(figure(verdict.call[level]))}
              </Stat>
            ),
        )}
      </dl>
      {verdict && (
        <div>
          <p class="lines">{verdict.summary}</p>
          <p class="lines">
            {held ? "持仓者" : "空仓者"}：{verdict.advice}
          </p>
          <small>
            {verdict.previous
              ? `上次（${verdict.previous.date}）是${verdict.previous.action}`
              : "首次评级"}
          </small>
        </div>
      )}
      {warnings.length > 0 && <p class="notice problem">{warnings.join("\n")}</p>}
      <details>
        <summary>{entry.score === null ? "没有量化评分" : `量化评分 ${entry.score}/100`}</summary>
        <p class="lines muted">{entry.scoring}</p>
      </details>
    </section>
  );
}
