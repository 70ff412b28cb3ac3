// What `portfolio_manage` and the import of a statement give.

import type { Figure } from "../../format";

export const TOOL = "portfolio_manage";

export interface Holding {
  symbol: string;
  name: string | null;
  currency: string;
  unlisted: boolean;
  shares: number;
  avg_cost: Figure;
  diluted_cost: Figure;
  realized_pnl: Figure;
}

export interface Position extends Holding {
  dividends: Figure;
  price: Figure;
  market_value: Figure;
  unrealized_pnl: Figure;
  day_pnl: Figure;
  weight_pct: Figure;
  as_of: string | null;
  source: string | null;
  suspended: boolean;
  stale: boolean;
}

export interface Sums {
  currency: string;
  market_value: Figure;
  cash: Figure;
  assets: Figure;
  unrealized_pnl: Figure;
  realized_pnl: Figure;
  dividends: Figure;
  total_pnl: Figure;
  day_pnl: Figure;
}

export interface Subtotal extends Sums {
  to_cny: { rate: number; as_of: string; source: string } | null;
}

export interface Valuation {
  positions: Position[];
  closed: Position[];
  subtotals: Subtotal[];
  total: Sums;
  unpriced: string[];
  missing_rates: string[];
  missing_day_pnl: string[];
  day_pnl_is_today: boolean;
}

export interface Entry {
  batch: number;
  date: string;
  operation: string;
  origin: string;
  symbol: string | null;
  name: string | null;
  shares: Figure;
  price: Figure;
  amount: Figure;
  fee: Figure;
  text: string;
}

export interface Preview {
  added: number;
  already_present: number;
  summary: string | null;
  lines: {
    row: number;
    date: string;
    operation: string;
    symbol: string;
    name: string | null;
    figures: string;
  }[];
  line_count: number;
  passed_over: { reason: string; count: number; rows: number[] }[];
  warnings: string[];
  positions: Holding[];
}
