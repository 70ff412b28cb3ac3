import { api, OWNER, path } from "../../api/client";
import type { Market } from "../../markets";

export const KINDS = { model: "助手执行", reminder: "提醒", heartbeat: "巡检" };

export const STATUSES = {
  active: "进行中",
  paused: "已暂停",
  cancelled: "已取消",
  completed: "已完成",
  missed: "已错过",
};

export const RUN_STATES = {
  running: "运行中",
  delivered: "已送达",
  silent: "无事可报",
  kept: "未送达，待补发",
  undelivered: "未送达",
  failed: "运行失败",
  stopped: "已停止",
  unlinked: "身份已解除关联",
  missed: "已错过",
};

export interface Run {
  due: string;
  state: keyof typeof RUN_STATES;
  late: boolean;
  manual: boolean;
}

export interface Task {
  id: number;
  description: string;
  prompt: string;
  kind: keyof typeof KINDS;
  status: keyof typeof STATUSES;
  cron_expression: string | null;
  run_once_at: string | null;
  timezone: string | null;
  trading_days: Market | null;
  target: string | null;
  next_run_at: string | null;
  next_runs: string[];
  /** Newest first. */
  runs: Run[];
}

export function isOpen(task: Task): boolean {
  return task.status === "active" || task.status === "paused";
}

export function loadTasks(signal?: AbortSignal): Promise<Task[]> {
  return api("GET", "api/investment/tasks", {
    query: { ...OWNER, include_finished: true },
    signal,
  });
}

export function steerTask(task: Task, verb: "pause" | "resume" | "run"): Promise<unknown> {
  return api("POST", path`api/investment/tasks/${task.id}/${verb}`, { query: OWNER });
}

export function cancelTask(task: Task): Promise<unknown> {
  return api("DELETE", path`api/investment/tasks/${task.id}`, { query: OWNER });
}
