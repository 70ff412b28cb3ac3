// Quotes and bars, from routes that do not spend the rate limit.

import { api, type Options } from "../../api/client";
import type { Outcome } from "../../api/tools";
import { type Figure, sourceName } from "../../format";

export interface Listing {
  symbol: string;
  name: string | null;
}

/** The figures are null when no source had a quote. */
export interface Priced {
  currency: string | null;
  price: Figure;
  change_pct: Figure;
  as_of: string | null;
  source: string | null;
  suspended: boolean | null;
  stale: boolean | null;
  index: boolean;
}

export type Watched = Listing & Priced & { notes: string | null };

type Detail = "change" | "prev_close" | "open" | "high" | "low" | "volume" | "amount";

export interface Quote extends Listing, Priced, Record<Detail | "pe_ttm" | "total_cap", Figure> {
  status: "traded" | "untraded" | "suspended" | "delisted";
  others: Listing[];
}

export type Indicator = "ma" | "boll" | "macd" | "rsi" | "kdj";

export interface Bar extends Record<"open" | "high" | "low" | "close", number> {
  date: string;
  change_pct: Figure;
  volume: Figure;
  indicators: Record<Indicator, Record<string, Figure>>;
}

function ask<Data>(route: string, options: Options): Promise<Outcome<Data>> {
  return api("GET", `api/investment/${route}`, options);
}

/** A tool's failure ends in advice for the model, which a person does not need. */
export function forPeople(text: string): string {
  return text.replace("，不要估计数字", "");
}

async function read<Data>(route: string, options: Options): Promise<Outcome<Data>> {
  const outcome = await ask<Data>(route, options);
  if (!outcome.ok) throw new Error(forPeople(outcome.text));
  return outcome;
}

export async function loadWatchlist(signal: AbortSignal): Promise<Watched[]> {
  return (await read<{ items: Watched[] }>("watchlist-quotes", { signal })).data.items;
}

export async function loadQuote(symbol: string, signal: AbortSignal): Promise<Quote> {
  return (await read<Quote>("quote", { query: { symbol }, signal })).data;
}

export function loadCandles(
  symbol: string,
  period: string,
  signal: AbortSignal,
): Promise<Outcome<{ bars: Bar[] }>> {
  return read("candles", { query: { symbol, period }, signal });
}

/** Everything that a code, a name or pinyin initials could mean, the likeliest first. */
export async function search(symbol: string): Promise<Listing[]> {
  const { ok, text, data } = await ask<Quote & { candidates?: Listing[] }>("quote", {
    query: { symbol },
  });
  if (ok) return [data, ...data.others];
  if (data?.candidates?.length) return data.candidates;
  throw new Error(forPeople(text));
}

/** When and where a quote is from. Its time is the exchange's, whatever the browser's zone. */
export function origin({ symbol, as_of, source }: Listing & Priced): string {
  if (!as_of || !source) return "暂无行情";
  const time = as_of.slice(0, 16).replace("T", " ");
  return `${symbol.endsWith(".US") ? "美东" : "北京"} ${time} · ${sourceName(source)}`;
}

const MONEY: Record<string, string> = { CNY: "元", CNH: "元", HKD: "港元", USD: "美元" };

export function money(currency: string | null): string {
  return currency ? (MONEY[currency] ?? currency) : "";
}

export function unit(quote: Priced): string {
  return quote.index ? "点" : money(quote.currency);
}
