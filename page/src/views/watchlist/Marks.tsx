import type { JSX } from "preact";
import type { Priced, Quote } from "./market";

/** Why a price may not be what it seems. */
export function Marks({ quote }: { quote: Priced & Partial<Pick<Quote, "status">> }): JSX.Element {
  return (
    <>
      {quote.suspended && <span class="tag warning">停牌</span>}
      {quote.status === "delisted" && <span class="tag warning">已退市</span>}
      {quote.status === "untraded" && <span class="tag">尚无成交</span>}
      {quote.stale && <span class="tag warning">行情已过期</span>}
    </>
  );
}
