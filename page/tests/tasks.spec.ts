import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, test } from "./stage";

const MARKUP = "<img src=x onerror=alert(1)>";
const TASKS = "/api/investment/tasks?chat_id=web_default";

test("a task is created, run, paused, resumed and cancelled", async ({ page, stage }) => {
  await page.goto("/#/tasks");
  await page.getByRole("button", { name: "新建任务" }).click();
  await page.getByLabel("名称").fill(MARKUP);
  await page.getByLabel("类型").selectOption("提醒");
  await page.getByLabel("内容").fill("看看仓位");
  await page.getByLabel("重复").selectOption("只一次");
  await page.getByLabel("北京时间").fill("2020-01-01T09:00");
  await page.getByRole("button", { name: "创建" }).click();
  await expect(page.getByRole("alert")).toContainText("已经过去");
  await page.getByLabel("重复").selectOption("每周");
  await page.getByLabel("星期").selectOption("周日");
  await page.getByLabel("北京时间").fill("08:05");
  await page.getByRole("button", { name: "创建" }).click();

  const row = page.getByRole("row").filter({ hasText: MARKUP });
  await expect(row).toContainText("每周日 08:05");
  const [task] = await stage.api("GET", TASKS);
  expect(new Date(task.next_run_at).toUTCString()).toMatch(/^Sun.* 00:05:00/);
  await expect(row).toContainText(`${task.next_run_at.slice(0, 10)} 08:05`);
  await row.getByRole("button", { name: "立即运行" }).click();
  await expect(row).toContainText("手动，已送达");
  await row.getByRole("button", { name: "暂停" }).click();
  await row.getByRole("button", { name: "恢复" }).click();
  await expect(row.getByRole("button", { name: "暂停" })).toBeVisible();
  await row.getByRole("button", { name: "取消任务" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "取消任务" }).click();
  await expect(page.getByText("还没有定时任务")).toBeVisible();
  expect(await stage.api("GET", TASKS)).toEqual([]);
  await expect(page.locator("main img")).toHaveCount(0);
});

test("a retry after a lost answer makes no second task", async ({ page, stage }) => {
  await page.goto("/#/tasks");
  await page.getByRole("button", { name: "新建任务" }).click();
  await page.getByLabel("名称").fill("收盘总结");
  await page.getByLabel("内容").fill("总结持仓");
  await page.route("**/schedule_task", (route) => route.fetch().then(() => route.abort()), {
    times: 1,
  });
  await page.getByRole("button", { name: "创建" }).click();
  await expect(page.getByRole("alert")).toContainText("连接不上");
  await page.getByRole("button", { name: "创建" }).click();
  await expect(page.getByText("每个A股交易日 15:30")).toBeVisible();
  expect(await stage.api("GET", TASKS)).toHaveLength(1);
});

test("an alert and a subscription are made and ended", async ({ page }) => {
  await page.goto("/#/tasks");
  await page.getByRole("button", { name: "新建提醒" }).click();
  await page.getByLabel("股票").fill("茅台");
  await page.getByRole("spinbutton", { name: "价格" }).fill("1100.5");
  await page.getByRole("button", { name: "创建" }).click();
  const row = page.getByRole("row").filter({ hasText: "价格跌到 1,100.50 元" });
  await expect(row.getByRole("link")).toHaveAttribute("href", "#/watchlist/600519.SH");
  await expect(page.getByText("已设置提醒")).toBeVisible();
  await row.getByRole("button", { name: "删除" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "删除" }).click();
  await expect(page.getByText("还没有价格提醒")).toBeVisible();

  await page.getByRole("button", { name: "订阅简报" }).click();
  await page.locator("select[name=kind]").selectOption("收盘复盘");
  await page.getByRole("checkbox").check();
  await page.getByRole("button", { name: "订阅", exact: true }).click();
  await expect(page.getByText("A股收盘复盘 附投资报告")).toBeVisible();
  await page.getByRole("button", { name: "退订" }).click();
  await expect(page.getByText("还没有订阅")).toBeVisible();
});

const pushed: string[] = [];
const relayed = test.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright requires the pattern
  settings: async ({}, use) => {
    const relay = createServer((request, response) => {
      pushed.push(request.url ?? "");
      response.end('{"code":0}');
    });
    await new Promise<void>((resolve) => relay.listen(0, "127.0.0.1", resolve));
    await use({ push_relay_url: `http://127.0.0.1:${(relay.address() as AddressInfo).port}` });
    relay.close();
  },
});

relayed("a push target is added, tested and removed, with its key hidden", async ({ page }) => {
  await page.goto("/#/tasks");
  await page.getByRole("button", { name: "添加目标" }).click();
  await page.getByLabel("名称").fill("手机");
  await page.getByLabel("地址或 key").fill("SCT1Tinvented");
  await page.getByRole("button", { name: "添加", exact: true }).click();
  await page.getByRole("button", { name: "测试" }).click();
  await expect(page.getByText("请查收")).toBeVisible();
  expect(pushed).toEqual([expect.stringContaining("SCT1Tinvented")]);
  expect(await page.content()).not.toContain("invented");
  await page.getByRole("button", { name: "移除" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "移除" }).click();
  await expect(page.getByText("还没有推送目标")).toBeVisible();
});

test.describe("with the skill off", () => {
  test.use({ settings: { enabled_skills: '["memory"]' } });
  test("each card says so", async ({ page }) => {
    await page.goto("/#/tasks");
    await expect(page.getByRole("alert").filter({ hasText: "enabled_skills" })).toHaveCount(4);
  });
});
