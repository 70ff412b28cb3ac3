import type { ComponentType } from "preact";
import type { IconName } from "../ui/Icon";
import { ChatView } from "../views/chat/ChatView";
import { MemoryView } from "../views/memory/MemoryView";
import { PortfolioView } from "../views/portfolio/PortfolioView";
import { ReportsView } from "../views/reports/ReportsView";
import { SettingsView } from "../views/settings/SettingsView";
import { SkillsView } from "../views/skills/SkillsView";
import { TasksView } from "../views/tasks/TasksView";
import { UsageView } from "../views/usage/UsageView";
import { WatchlistView } from "../views/watchlist/WatchlistView";

export interface View {
  /** The first segment of its address, and the name of its icon. */
  name: IconName;
  title: string;
  /** `rest` holds the other segments. */
  component: ComponentType<{ rest: string[] }>;
}

export const VIEWS: [View, ...View[]] = [
  { name: "chat", title: "对话", component: ChatView },
  { name: "portfolio", title: "持仓", component: PortfolioView },
  { name: "watchlist", title: "自选", component: WatchlistView },
  { name: "reports", title: "报告", component: ReportsView },
  { name: "tasks", title: "任务", component: TasksView },
  { name: "memory", title: "记忆", component: MemoryView },
  { name: "skills", title: "技能", component: SkillsView },
  { name: "usage", title: "用量", component: UsageView },
  { name: "settings", title: "设置", component: SettingsView },
];
