// The analysts' conclusion about one stock.

import "./dashboard.css";
import type { JSX } from "preact";
import { type Figure, moment, price } from "../../format";
import { Stat } from "../../ui/Page";

const ACTIONS = { buy: "买入", hold: "持有", watch: "观望", sell: "卖出" };
const RISKS = { low: "低", medium: "中", high: "高" };

type Action = keyof typeof ACTIONS;
type Words = "for_holders" | "for_others" | "portfolio" | "size" | "plan_refused" | "risk_summary";
type Lists = "overturn" | "checklist" | "grave_flags" | "flags" | "missing";

/** The `data` of `stock_analysis`. */
export interface Verdict
  extends Record<Words, string | null>,
    Record<Lists, string[]>,
    Record<"confidence" | "entry" | "stop" | "target", Figure> {
  action: Action | null;
  previous_action: Action | null;
  summary: string;
  unit: string;
  price_line: string;
  vetoed: boolean;
  risk: keyof typeof RISKS | null;
  opinions: { title: string; action: Action; summary: string }[];
  made_at: string;
  reused: boolean;
}

export function Dashboard({ verdict }: { verdict: Verdict }): JSX.Element {
  const { action, previous_action: previous, risk, unit } = verdict;
  const labelled = (label: string, text: string | null): string[] =>
    text ? [`${label}：${text}`] : [];
  const levels = { 买入价: verdict.entry, 止损价: verdict.stop, 目标价: verdict.target };
  return (
    <section class="stack" aria-label="分析结论">
      <div class="row">
        <strong class="dashboard-action">{action ? ACTIONS[action] : "不作评级"}</strong>
        {!!verdict.confidence && <span class="tag accent">信心 {verdict.confidence}/100</span>}
        <span class={risk === "low" ? "tag" : "tag warning"}>
          {risk ? `风险${RISKS[risk]}` : "未评估风险"}
        </span>
        {verdict.vetoed && <span class="tag warning">风控否决</span>}
        {previous && <span class="tag">上次：{ACTIONS[previous]}</span>}
      </div>
      <p class="lines">{verdict.summary}</p>
      {verdict.grave_flags.length > 0 && (
        <p class="notice problem">{verdict.grave_flags.join("\n")}</p>
      )}
      {verdict.plan_refused && (
        <p class="notice problem">交易计划已被拒绝：{verdict.plan_refused}</p>
      )}
      {Object.values(levels).some((level) => level != null) && (
        <dl class="stats">
          {Object.entries(levels).map(([name, level]) => (
            <Stat key={name} label={`${name}（${unit}）`}>
              {price(level)}
            </Stat>
          ))}
        </dl>
      )}
      <div class="dashboard-parts">
        {action && (
          <Part
            title="怎么做"
            items={[
              ...labelled("已持有", verdict.for_holders),
              ...labelled("未持有", verdict.for_others),
              ...labelled("你的组合", verdict.portfolio),
              ...labelled("仓位", verdict.size),
            ]}
          />
        )}
        <Part
          title="各方意见"
          items={verdict.opinions.map(
            (it) => `${it.title}（${ACTIONS[it.action]}）：${it.summary}`,
          )}
        />
        <Part title="风险" items={[...labelled("风控", verdict.risk_summary), ...verdict.flags]} />
        <Part title="什么会推翻结论" items={verdict.overturn} />
        <Part title="待确认" items={verdict.checklist} />
        <Part title="缺失的资料" items={verdict.missing} />
      </div>
      <small class="lines">
        {verdict.price_line}
        <br />
        {verdict.reused ? "沿用" : "生成于"} {moment(verdict.made_at)}
        {verdict.reused && " 的分析"}。由模型生成，仅供参考，不构成投资建议。
      </small>
    </section>
  );
}

function Part({ title, items }: { title: string; items: string[] }): JSX.Element | null {
  if (items.length === 0) return null;
  return (
    <div>
      <h3>{title}</h3>
      <ul>
        {items.map((item) => (
          <li key={item}>{item}</li>
        ))}
      </ul>
    </div>
  );
}
