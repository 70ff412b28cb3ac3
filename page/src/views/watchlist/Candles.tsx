import type { IChartApi } from "lightweight-charts";
import type { JSX } from "preact";
import { useCallback, useState } from "preact/hooks";
import { useLoad } from "../../api/hooks";
import { decimal, large, percent } from "../../format";
import { Card } from "../../ui/Page";
import { Signed } from "../../ui/Signed";
import { Loaded } from "../../ui/States";
import { Chart, type Colour } from "./Chart";
import { drawCandles, LINES, type Picture, places } from "./drawCandles";
import { type Bar, type Indicator, loadCandles } from "./market";

export function Candles({ symbol }: { symbol: string }): JSX.Element {
  const [period, setPeriod] = useState("daily");
  const [overlay, setOverlay] = useState<Indicator>("ma");
  const [oscillator, setOscillator] = useState<Indicator>("macd");
  const [span, setSpan] = useState(innerWidth < 720 ? "60" : "120");
  const candles = useLoad((signal) => loadCandles(symbol, period, signal), period);
  const choices = (
    <>
      <Choice
        label="周期"
        value={period}
        set={setPeriod}
        among={{ daily: "日", weekly: "周", monthly: "月" }}
      />
      <Choice
        label="范围"
        value={span}
        set={setSpan}
        among={{ 60: "60根", 120: "120根", 250: "250根" }}
      />
      <Choice
        label="主图指标"
        value={overlay}
        set={setOverlay}
        among={{ ma: "MA", boll: "BOLL" }}
      />
      <Choice
        label="副图指标"
        value={oscillator}
        set={setOscillator}
        among={{ macd: "MACD", rsi: "RSI", kdj: "KDJ" }}
      />
    </>
  );
  return (
    <Card title="K线" actions={choices}>
      <Loaded from={candles}>
        {({ text, data: { bars } }) => {
          const [, source, ...warnings] = text.split("\n");
          return (
            <>
              <CandleChart
                bars={bars}
                overlay={overlay}
                oscillator={oscillator}
                span={Number(span)}
              />
              <small>{source}</small>
              {warnings.length > 0 && <p class="notice problem">{warnings.join("\n")}</p>}
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}

function Choice<Value extends string>(props: {
  label: string;
  value: Value;
  set: (value: Value) => void;
  among: Record<string, string>;
}): JSX.Element {
  return (
    <fieldset class="watchlist-choice" aria-label={props.label}>
      {Object.entries(props.among).map(([value, label]) => (
        <button
          key={value}
          type="button"
          class="small"
          aria-pressed={value === props.value}
          onClick={() => props.set(value as Value)}
        >
          {label}
        </button>
      ))}
    </fieldset>
  );
}

function CandleChart({ bars, overlay, oscillator, span }: Picture): JSX.Element {
  const draw = useCallback(
    (chart: IChartApi, colour: Colour) =>
      drawCandles(chart, colour, { bars, overlay, oscillator, span }),
    [bars, overlay, oscillator, span],
  );
  const digits = places(bars);
  const lines = (bar: Bar, indicator: Indicator): JSX.Element[] =>
    LINES[indicator].map(([key, label], index) => (
      <span key={label} class={`watchlist-curve-${index}`}>
        {label} {decimal(bar.indicators[indicator][key], digits)}
      </span>
    ));
  const readout = (bar: Bar): JSX.Element => (
    <>
      <p>
        <strong>{bar.date}</strong>
        <span>开 {decimal(bar.open, digits)}</span>
        <span>高 {decimal(bar.high, digits)}</span>
        <span>低 {decimal(bar.low, digits)}</span>
        <span>收 {decimal(bar.close, digits)}</span>
        <Signed value={bar.change_pct} format={percent} />
        <span>量(股) {large(bar.volume)}</span>
      </p>
      <p>
        {lines(bar, overlay)}
        {lines(bar, oscillator)}
        {oscillator === "macd" && (
          <span>
            MACD <Signed value={bar.indicators.macd.bar} format={(it) => decimal(it, digits)} />
          </span>
        )}
      </p>
    </>
  );
  return (
    <Chart
      label="K线图"
      class="watchlist-candles"
      points={bars}
      draw={draw}
      level={(bar) => bar.close}
      readout={readout}
    />
  );
}
