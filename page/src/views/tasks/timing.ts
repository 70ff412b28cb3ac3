// Between the form's choices, a task's rule, and words.

import { moment } from "../../format";
import { MARKETS } from "../../markets";
import type { Values } from "../../ui/Form";
import type { Task } from "./task";

export const REPEATS = {
  trading: "每个交易日",
  daily: "每天",
  weekly: "每周",
  once: "只一次",
  cron: "cron 表达式",
};

export const WEEKDAYS: Record<string, string> = Object.fromEntries(
  [..."一二三四五六日"].map((day, index) => [index + 1, `周${day}`]),
);

/** The browser's, in which the page shows every time. */
export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export function zoneName(zone: string): string {
  return zone === "Asia/Shanghai" ? "北京时间" : `${zone} 时间`;
}

export function ruleOf({ repeat, at, cron, time = "", weekday = "*", market }: Values): object {
  if (repeat === "once") return { timezone: ZONE, run_once_at: at };
  const [hour, minute] = time.split(":").map(Number);
  const cron_expression = repeat === "cron" ? cron : `${minute} ${hour} * * ${weekday}`;
  return { timezone: ZONE, cron_expression, trading_days: market };
}

export function inWords(task: Task): string {
  const { cron_expression: cron, timezone, trading_days } = task;
  if (!cron) return `一次，${moment(task.run_once_at)}`;
  const trading = trading_days && `${MARKETS[trading_days]}交易日`;
  const zone = timezone && timezone !== ZONE && zoneName(timezone);
  const [, minute, hour, day] = /^(\d+) (\d+) \* \* (\*|1-5|[0-7])$/.exec(cron) ?? [];
  const noted = (text: string, ...notes: (string | false | null)[]): string =>
    notes.some(Boolean) ? `${text}（${notes.filter(Boolean).join("，")}）` : text;
  if (!minute || !hour || !day) return noted(`cron ${cron}`, trading && `限${trading}`, zone);
  const time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  if (day === "*") return noted(`${trading ? `每个${trading}` : "每天"} ${time}`, zone);
  const days = day === "1-5" ? "周一至周五" : WEEKDAYS[Number(day) || 7];
  return noted(`每${days} ${time}`, trading && `限${trading}`, zone);
}
