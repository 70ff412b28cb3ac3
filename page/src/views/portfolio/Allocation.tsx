import type { JSX } from "preact";
import { percent } from "../../format";
import { Card } from "../../ui/Page";
import { Empty } from "../../ui/States";
import type { Valuation } from "./data";

/** As many as there are colours, beside those for the rest and for cash. */
const NAMED = 5;

interface Slice {
  id: string;
  label: string;
  weight: number;
  colour: number;
}

function slicesOf({ positions, total }: Valuation): Slice[] {
  const held = positions
    .flatMap(({ symbol, name, weight_pct }) =>
      weight_pct ? [{ id: symbol, label: name ?? symbol, weight: weight_pct }] : [],
    )
    .sort((a, b) => b.weight - a.weight);
  const rest = held.slice(NAMED);
  const cash = total.cash && total.assets ? (100 * total.cash) / total.assets : 0;
  return [
    ...held.slice(0, NAMED).map((slice, colour) => ({ ...slice, colour })),
    {
      id: "rest",
      label: `其他 ${rest.length} 只`,
      weight: rest.reduce((sum, slice) => sum + slice.weight, 0),
      colour: NAMED,
    },
    {
      id: "cash",
      label: "现金",
      weight: held.length > 0 || cash > 0 ? cash : 0,
      colour: NAMED + 1,
    },
  ].filter((slice) => slice.weight !== 0);
}

export function Allocation({ all }: { all: Valuation }): JSX.Element {
  const slices = slicesOf(all);
  // Borrowed cash is listed, but has no arc.
  const arcs = slices.filter((slice) => slice.weight > 0);
  const before = (count: number): number =>
    arcs.slice(0, count).reduce((sum, slice) => sum + slice.weight, 0);
  const whole = before(arcs.length);
  return (
    <Card title="仓位分布">
      {arcs.length === 0 ? (
        <Empty title="没有可计价的资产" />
      ) : (
        <div class="portfolio-allocation">
          <svg viewBox="0 0 40 40" aria-hidden="true">
            {arcs.map(({ id, weight, colour }, index) => (
              <circle
                key={id}
                class={`portfolio-colour-${colour}`}
                cx="20"
                cy="20"
                r="16"
                pathLength={whole}
                stroke-dasharray={`${weight} ${whole}`}
                stroke-dashoffset={-before(index)}
              />
            ))}
          </svg>
          <ul>
            {slices.map(({ id, label, weight, colour }) => (
              <li key={id}>
                <i class={`portfolio-colour-${colour}`} />
                <span>{label}</span>
                <span class="figure">{percent(weight)}</span>
              </li>
            ))}
          </ul>
        </div>
      )}
    </Card>
  );
}
