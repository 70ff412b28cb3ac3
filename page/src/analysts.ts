// What every view calls the analysts, and the depths of an analysis.

export const MODES: Record<string, string> = {
  quick: "快速",
  standard: "标准",
  full: "完整",
  strategy: "策略会诊",
};

const ANALYSTS: Record<string, string> = {
  technical: "技术面",
  single: "分析师",
  intelligence: "情报",
  risk: "风控",
  decision: "决策",
  portfolio: "组合",
};

/** A strategy's step has only an English id, so it is numbered among the other steps. */
export function analystName(step: string, steps: Iterable<string>): string {
  const place = [...steps].filter((it) => it.startsWith("strategy:")).indexOf(step);
  return place < 0 ? (ANALYSTS[step] ?? step) : `策略 ${place + 1}`;
}
