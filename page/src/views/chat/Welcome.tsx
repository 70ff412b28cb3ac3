import type { JSX } from "preact";

const EXAMPLES = [
  ["看行情", "今天大盘怎么样？哪些板块领涨？"],
  ["研究个股", "贵州茅台最近的走势和估值如何？"],
  ["检验策略", "用均线交叉策略回测沪深300ETF近两年的表现"],
  ["定时跟踪", "每个交易日 15:30 总结我的自选股"],
] as const;

const COMMANDS = [
  ["/quote 茅台", "报价"],
  ["/portfolio", "持仓"],
  ["/watch", "自选"],
  ["/help", "全部命令"],
] as const;

export function Welcome({ say }: { say: (text: string) => void }): JSX.Element {
  return (
    <div class="chat-welcome">
      <img src="icon.svg" alt="" width="44" height="44" />
      <h2>今天想了解什么？</h2>
      <p class="muted">问行情、做研究、记持仓，也可以发来年报、交割单或截图。</p>
      <div class="chat-examples">
        {EXAMPLES.map(([topic, question]) => (
          <button key={topic} type="button" onClick={() => say(question)}>
            <small>{topic}</small>
            {question}
          </button>
        ))}
      </div>
      <small>快捷命令不需要模型</small>
      <div class="row">
        {COMMANDS.map(([command, meaning]) => (
          <button key={command} type="button" class="small" onClick={() => say(command)}>
            {command} <span class="muted">{meaning}</span>
          </button>
        ))}
      </div>
    </div>
  );
}
