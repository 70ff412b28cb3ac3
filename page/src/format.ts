// Figures and times as Chinese investors read them. What is unknown is a dash, never a zero.

export type Figure = number | null | undefined;

export const UNKNOWN = "—";

export function decimal(value: Figure, least = 2, most = least): string {
  if (value == null || !Number.isFinite(value)) return UNKNOWN;
  const digits = { minimumFractionDigits: least, maximumFractionDigits: most };
  const text = Math.abs(value).toLocaleString("zh-CN", digits);
  return value < 0 && /[1-9]/.test(text) ? `-${text}` : text;
}

/** Funds and Hong Kong stocks trade in thousandths, and costs have four places. */
export function price(value: Figure): string {
  return decimal(value, 2, 4);
}

export function count(value: Figure): string {
  return decimal(value, 0, 6);
}

/** In 万 or 亿 once it is that large. */
export function large(value: Figure): string {
  if (value == null || Math.abs(value) < 1e4) return decimal(value, 0, 2);
  return Math.abs(value) < 1e8 ? `${decimal(value / 1e4)}万` : `${decimal(value / 1e8)}亿`;
}

export function percent(value: Figure): string {
  return value == null ? UNKNOWN : `${decimal(value)}%`;
}

/** To the minute, in the browser's zone. It takes RFC 3339, and the API's `YYYY-MM-DD HH:MM:SS` in UTC. */
export function moment(time: string | null | undefined): string {
  if (!time) return UNKNOWN;
  const instant = new Date(time.replace(/ (\d\d:\d\d:\d\d)$/, "T$1Z"));
  // Swedish is the locale that writes dates as ISO does.
  return instant.toLocaleString("sv-SE", { dateStyle: "short", timeStyle: "short" });
}

const SOURCES: Record<string, string> = {
  tencent: "腾讯财经",
  sina: "新浪财经",
  eastmoney: "东方财富",
  yahoo: "雅虎财经",
  szse: "深交所",
  tonghuashun: "同花顺",
  file: "本地文件",
};

export function sourceName(id: string | null | undefined): string {
  return id ? (SOURCES[id] ?? id) : "";
}
