// A skill as the server describes it, and its terms in Chinese.

export interface Skill {
  name: string;
  description: string;
  kind: "tools" | "skill_md" | "yaml" | "python" | null;
  origin: "built_in" | "installed" | "folder";
  enabled: boolean;
  tools: string[];
  hosts: string[];
  variables: string[];
  scripts: string[];
  warnings: string[];
  error: string | null;
}

export const KINDS = { tools: "工具组", skill_md: "操作指南", yaml: "HTTP 工具", python: "Python" };

/** The built-in groups of tools have no description of their own. */
export const GROUPS: Record<string, string> = {
  investment: "行情、研究、持仓、回测和分析师团队。",
  memory: "记住并查找你告诉助手的事。",
  messaging: "发送消息，管理推送目标。",
  planning: "为较长的工作列计划并跟进。",
  sub_agent: "把一部分工作交给子助手。",
  system: "搜索、网页、文件、天气和时间。",
  task_management: "定时任务和提醒。",
};

/** The server's two common warnings in Chinese. The rest quote the skill's file. */
export function inChinese(warning: string): string {
  if (warning.includes("`skill_code_enabled`")) {
    return "把 skill_code_enabled 设为 true 之后，它的代码才会运行。";
  }
  return warning.replace(/^the variable (\S+) is not set$/, "环境变量 $1 还没有设置。");
}
