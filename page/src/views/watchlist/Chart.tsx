// A chart in the page's colours, whose crosshair follows the pointer or the arrow keys.

import {
  CrosshairMode,
  createChart,
  type IChartApi,
  type ISeriesApi,
  type SeriesType,
} from "lightweight-charts";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isDark } from "../../shell/theme";

/** The value of one of the page's colour variables, which a canvas cannot take by name. */
export type Colour = (name: string) => string;

/** The series that the keyboard's crosshair follows. */
type Lead = ISeriesApi<SeriesType>;

interface Props<Point> {
  label: string;
  class: string;
  points: Point[];
  /** Must keep its identity until the picture is to change. */
  draw: (chart: IChartApi, colour: Colour) => Lead;
  level: (point: Point) => number;
  /** Shows the point under the crosshair, or else the last. */
  readout: (point: Point) => ComponentChildren;
}

/** Options for a series that has no label or line of its own on the axis. */
export const QUIET = { priceLineVisible: false, lastValueVisible: false };

function open(element: HTMLElement, colour: Colour): IChartApi {
  const line = { color: colour("sunken") };
  const hair = { color: colour("muted"), labelBackgroundColor: colour("muted") };
  return createChart(element, {
    autoSize: true,
    layout: {
      // The logo brings a style sheet that the page's policy forbids. The credit is below the chart.
      attributionLogo: false,
      background: { color: colour("surface") },
      textColor: colour("muted"),
      panes: { separatorColor: colour("line"), enableResize: false },
    },
    grid: { vertLines: line, horzLines: line },
    crosshair: { mode: CrosshairMode.Normal, vertLine: hair, horzLine: hair },
    localization: { locale: "zh-CN", dateFormat: "yyyy-MM-dd" },
    rightPriceScale: { borderVisible: false },
    timeScale: {
      borderColor: colour("line"),
      fixLeftEdge: true,
      fixRightEdge: true,
      minBarSpacing: 0.01,
      lockVisibleTimeRangeOnResize: true,
    },
    // The wheel and an upward swipe scroll the page.
    handleScroll: { vertTouchDrag: false, mouseWheel: false },
    handleScale: { mouseWheel: false },
  });
}

export function Chart<Point extends { date: string }>(props: Props<Point>): JSX.Element {
  const { points, draw } = props;
  const element = useRef<HTMLDivElement>(null);
  const drawn = useRef<{ chart: IChartApi; lead: Lead }>(null);
  const [pointed, setPointed] = useState<number>();
  const dark = isDark.value;
  useLayoutEffect(() => {
    if (!element.current) return;
    const style = getComputedStyle(element.current);
    const colour: Colour = (name) => style.getPropertyValue(`--${name}`).trim();
    const chart = open(element.current, colour);
    drawn.current = { chart, lead: draw(chart, colour) };
    chart.subscribeCrosshairMove(({ time, logical }) => setPointed(time ? logical : undefined));
    setPointed(undefined);
    return () => chart.remove();
  }, [draw, dark]);

  const at = pointed ?? points.length - 1;
  const step = (event: KeyboardEvent): void => {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: points.length - 1 }[
      event.key
    ];
    const point = points[to ?? -1];
    if (to === undefined || !point || !drawn.current) return;
    event.preventDefault();
    const { chart, lead } = drawn.current;
    const seen = chart.timeScale().getVisibleLogicalRange();
    if (seen) {
      const shift = Math.min(0, to - seen.from) + Math.max(0, to - seen.to);
      chart.timeScale().setVisibleLogicalRange({ from: seen.from + shift, to: seen.to + shift });
    }
    chart.setCrosshairPosition(props.level(point), point.date, lead);
    setPointed(to);
  };
  const point = points[at];
  return (
    <div>
      <div class="watchlist-readout">{point && props.readout(point)}</div>
      <div
        ref={element}
        class={props.class}
        role="slider"
        tabIndex={0}
        aria-label={props.label}
        aria-valuemin={0}
        aria-valuemax={points.length - 1}
        aria-valuenow={at}
        aria-valuetext={point?.date}
        onKeyDown={step}
      />
      <small class="watchlist-credit">
        <a href="https://www.tradingview.com/" target="_blank" rel="noopener noreferrer">
          TradingView Lightweight Charts™ © TradingView, Inc.
        </a>
      </small>
    </div>
  );
}
