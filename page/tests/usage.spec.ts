import { expect, test } from "./stage";

test.use({ settings: { daily_token_budget: "900000" } });

test("today's usage is shown against the budget", async ({ page, stage }) => {
  await page.goto("/#/usage");
  await expect(page.getByText("还没有用量")).toBeVisible();
  await stage.api("POST", "/api/chat", { message: "你好" });
  const { tokens } = (await stage.api("GET", "/api/usage")).days[0];
  expect(tokens).toBeGreaterThan(0);

  await page.route("**/api/usage", (route) => route.abort(), { times: 1 });
  await page.getByRole("button", { name: "刷新" }).click();
  await page.getByRole("alert").getByRole("button", { name: "重试" }).click();
  await expect(page.getByRole("region", { name: "我的今日用量" })).toContainText(
    `${tokens.toLocaleString("zh-CN")} token 预算 90.00万`,
  );
  await expect(page.getByRole("table", { name: "每日用量" }).getByRole("row")).toHaveCount(2);
  await expect(page.getByText("所有用户")).toBeHidden();
});
