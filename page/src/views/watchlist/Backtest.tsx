import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../api/client";
import { type Outcome, runTool } from "../../api/tools";
import { Field, Form, type Values } from "../../ui/Form";
import { Card } from "../../ui/Page";
import { BacktestResult, type Report } from "./BacktestResult";
import { forPeople } from "./market";

/** Each strategy's arguments, with the values that the form starts from. */
const STRATEGIES: Record<string, { title: string; usual: Record<string, number> }> = {
  sma_cross: { title: "均线交叉", usual: { fast_period: 10, slow_period: 30 } },
  macd: { title: "MACD", usual: { fast_period: 12, slow_period: 26, signal_period: 9 } },
  rsi: { title: "RSI", usual: { rsi_period: 14, rsi_oversold: 30, rsi_overbought: 70 } },
  bollinger: { title: "布林带", usual: { boll_period: 20, boll_width: 2 } },
  breakout: { title: "突破", usual: { entry_period: 20, exit_period: 10 } },
};

const LABELS: Record<string, string> = {
  fast_period: "快线周期",
  slow_period: "慢线周期",
  signal_period: "信号线周期",
  rsi_period: "RSI 周期",
  rsi_oversold: "超卖线",
  rsi_overbought: "超买线",
  boll_period: "布林周期",
  boll_width: "标准差倍数",
  entry_period: "入场周期",
  exit_period: "离场周期",
  start_date: "开始日期",
  end_date: "结束日期",
  initial_cash: "初始资金",
  lot_size: "每手股数",
};

/** The tool names its arguments where the form has labels. */
function inFormsWords(text: string): string {
  return text.replace(/ ?\b([a-z]+_[a-z]+)\b ?/g, (all, name: string) => LABELS[name] ?? all);
}

export function Backtest({ symbol }: { symbol: string }): JSX.Element {
  const [strategy, setStrategy] = useState("sma_cross");
  const [outcome, setOutcome] = useState<Outcome<Report>>();
  const run = async ({ start_date, end_date, costs, ...figures }: Values): Promise<void> => {
    const numbers = Object.entries(figures).map(([name, text]) => [name, Number(text)]);
    const args = { symbol, strategy, start_date, end_date, costs: costs === "yes", chart: false };
    setOutcome(undefined);
    try {
      setOutcome(await runTool("stock_backtest", { ...args, ...Object.fromEntries(numbers) }));
    } catch (error) {
      throw new Error(inFormsWords(forPeople(messageOf(error))));
    }
  };
  return (
    <Card title="回测">
      <Form verb="开始回测" action={run}>
        <div class="fields">
          <Field label="策略">
            <select value={strategy} onChange={(event) => setStrategy(event.currentTarget.value)}>
              {Object.entries(STRATEGIES).map(([name, { title }]) => (
                <option key={name} value={name}>
                  {title}
                </option>
              ))}
            </select>
          </Field>
          {Object.entries(STRATEGIES[strategy]?.usual ?? {}).map(([name, usual]) => (
            <Field key={strategy + name} label={inFormsWords(name)}>
              <input
                type="number"
                name={name}
                required
                min={0}
                step={name.endsWith("period") ? 1 : "any"}
                defaultValue={usual}
              />
            </Field>
          ))}
          <Field label="开始日期" hint="不填则为近一年">
            <input type="date" name="start_date" />
          </Field>
          <Field label="结束日期">
            <input type="date" name="end_date" />
          </Field>
          <Field label="初始资金">
            <input
              type="number"
              name="initial_cash"
              required
              min={1}
              step="any"
              defaultValue={1_000_000}
            />
          </Field>
          <Field label="税费">
            <select name="costs">
              <option value="yes">计入</option>
              <option value="no">不计</option>
            </select>
          </Field>
          {symbol.endsWith(".HK") && (
            <Field label="每手股数" hint="不填则自动查询">
              <input type="number" name="lot_size" min={1} />
            </Field>
          )}
        </div>
      </Form>
      {outcome && <BacktestResult report={outcome.data} text={inFormsWords(outcome.text)} />}
    </Card>
  );
}
