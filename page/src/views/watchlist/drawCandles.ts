// Three panes: prices under an overlay, volume, and an oscillator.

import {
  CandlestickSeries,
  HistogramSeries,
  type IChartApi,
  type ISeriesApi,
  LineSeries,
} from "lightweight-charts";
import { type Figure, large } from "../../format";
import { type Colour, QUIET } from "./Chart";
import type { Bar, Indicator } from "./market";

/** Each indicator's lines: their keys in a bar, and their labels. */
export const LINES: Record<Indicator, [string, string][]> = {
  ma: ["5", "10", "20", "60"].map((period) => [period, `MA${period}`]),
  boll: [
    ["upper", "上轨"],
    ["mid", "中轨"],
    ["lower", "下轨"],
  ],
  macd: [
    ["dif", "DIF"],
    ["dea", "DEA"],
  ],
  rsi: ["6", "12", "24"].map((period) => [period, `RSI${period}`]),
  kdj: [
    ["k", "K"],
    ["d", "D"],
    ["j", "J"],
  ],
};

export interface Picture {
  bars: Bar[];
  overlay: Indicator;
  oscillator: Indicator;
  /** How many of the last bars are in view at first. */
  span: number;
}

/** Funds, bonds and cheap Hong Kong stocks move in thousandths. */
export function places(bars: Bar[]): number {
  const fine = ({ close }: Bar): boolean => Number(close.toFixed(2)) !== close;
  return bars.slice(-20).some(fine) ? 3 : 2;
}

export function drawCandles(
  chart: IChartApi,
  colour: Colour,
  { bars, overlay, oscillator, span }: Picture,
): ISeriesApi<"Candlestick"> {
  const [up, down] = [colour("up"), colour("down")];
  const precision = places(bars);
  const priceFormat = { precision, minMove: 1 / 10 ** precision };
  const series = (value: (bar: Bar) => Figure, color?: (bar: Bar) => string) =>
    bars.map((bar) => ({ time: bar.date, value: value(bar) ?? undefined, color: color?.(bar) }));
  const lines = (indicator: Indicator, pane: number): void => {
    for (const [index, [key]] of LINES[indicator].entries()) {
      const color = colour(`curve-${index}`);
      chart
        .addSeries(
          LineSeries,
          { ...QUIET, color, priceFormat, lineWidth: 1, crosshairMarkerVisible: false },
          pane,
        )
        .setData(series((bar) => bar.indicators[indicator][key]));
    }
  };

  const candles = chart.addSeries(CandlestickSeries, {
    upColor: up,
    wickUpColor: up,
    downColor: down,
    wickDownColor: down,
    borderVisible: false,
    priceFormat,
  });
  candles.setData(
    bars.map(({ date, open, high, low, close }) => ({ time: date, open, high, low, close })),
  );
  candles.priceScale().applyOptions({ scaleMargins: { top: 0.06, bottom: 0.06 } });
  lines(overlay, 0);
  chart
    .addSeries(
      HistogramSeries,
      { ...QUIET, priceFormat: { type: "custom", formatter: large, minMove: 1 } },
      1,
    )
    .setData(
      series(
        (bar) => bar.volume,
        (bar) => (bar.close < bar.open ? down : up),
      ),
    );
  if (oscillator === "macd") {
    const gap = (bar: Bar): Figure => bar.indicators.macd.bar;
    chart
      .addSeries(HistogramSeries, { ...QUIET, priceFormat }, 2)
      .setData(series(gap, (bar) => ((gap(bar) ?? 0) < 0 ? down : up)));
  }
  lines(oscillator, 2);
  for (const [pane, share] of [7, 2, 3].entries()) chart.panes()[pane]?.setStretchFactor(share);
  chart
    .timeScale()
    .setVisibleLogicalRange({ from: Math.max(0, bars.length - span), to: bars.length - 1 });
  return candles;
}
