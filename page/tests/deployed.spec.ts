// Run by tests/lambdas/page.rs, against the functions that it has started.

import { expect, deployed as test } from "./stage";

const { TEST_PAGE_TOKEN = "", TEST_PAGE_PRICE = "no price was given" } = process.env;

test("with the token, a question is answered and outlasts a reload", async ({ page }) => {
  await page.goto("/");
  const token = page.getByLabel("访问令牌", { exact: true });
  await token.fill(TEST_PAGE_TOKEN);
  await token.press("Enter");
  await expect(page.getByRole("navigation", { name: "对话列表" })).toContainText("还没有对话");

  const field = page.getByRole("textbox", { name: "输入消息" });
  await field.fill("贵州茅台今天的股价");
  await field.press("Enter");
  const reply = page.getByRole("article", { name: "回答" });
  await expect(reply).toContainText(TEST_PAGE_PRICE);

  await page.reload();
  await expect(reply).toContainText(TEST_PAGE_PRICE);
});
