import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useLoad } from "../../api/hooks";
import { decimal, large, percent, price } from "../../format";
import { href } from "../../shell/route";
import { Page, Stat } from "../../ui/Page";
import { Signed } from "../../ui/Signed";
import { Loaded } from "../../ui/States";
import { Analysis } from "./Analysis";
import { Backtest } from "./Backtest";
import { Candles } from "./Candles";
import { Marks } from "./Marks";
import { loadQuote, loadWatchlist, money, origin, type Quote, unit } from "./market";
import { useRefresh } from "./refresh";
import { WatchButton } from "./WatchButton";

export function StockView({ symbol }: { symbol: string }): JSX.Element {
  const quote = useLoad((signal) => loadQuote(symbol, signal));
  const list = useLoad(loadWatchlist);
  useRefresh(quote);
  // The list that led here may have been scrolled far down.
  useLayoutEffect(() => {
    document.querySelector("main")?.scrollTo(0, 0);
  }, []);
  const actions = (
    <>
      {list.value && quote.value && (
        <WatchButton symbol={quote.value.symbol} watched={list.value} onChange={list.reload} />
      )}
      <a href={href("watchlist")}>返回自选</a>
    </>
  );
  return (
    <Page title={quote.value?.name ?? symbol} actions={actions}>
      <Loaded from={quote}>{(value) => <QuoteCard quote={value} />}</Loaded>
      <Candles symbol={symbol} />
      <Analysis symbol={symbol} />
      <Backtest symbol={symbol} />
    </Page>
  );
}

function QuoteCard({ quote }: { quote: Quote }): JSX.Element {
  const sum = (value: Quote["amount"]): string =>
    large(value) + (value ? money(quote.currency) : "");
  return (
    <section class="card watchlist-quote" aria-label="行情">
      <div>
        <p class="row watchlist-price">
          <strong class="figure">{price(quote.price)}</strong>
          <small>{unit(quote)}</small>
          <Signed value={quote.change} format={price} />
          <Signed value={quote.change_pct} format={percent} />
          <Marks quote={quote} />
        </p>
        <small>
          {quote.symbol} · {origin(quote)}
        </small>
      </div>
      <dl class="stats">
        <Stat label="开盘">{price(quote.open)}</Stat>
        <Stat label="最高">{price(quote.high)}</Stat>
        <Stat label="最低">{price(quote.low)}</Stat>
        <Stat label="前收">{price(quote.prev_close)}</Stat>
        <Stat label="成交量(股)">{large(quote.volume)}</Stat>
        <Stat label="成交额">{sum(quote.amount)}</Stat>
        <Stat label="总市值">{sum(quote.total_cap)}</Stat>
        <Stat label="市盈率TTM">{decimal(quote.pe_ttm)}</Stat>
      </dl>
    </section>
  );
}
