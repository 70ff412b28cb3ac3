import type { Route } from "@playwright/test";
import { expect, test } from "./stage";

const STATEMENT = "../examples/synthetic_statement.csv";

async function lose(route: Route) {
  await route.fetch();
  await route.abort();
}

test("a trade is booked once though its answer is lost, and can be undone", async ({ page }) => {
  await page.goto("/#/portfolio");
  await expect(page.getByText("还没有持仓")).toBeVisible();
  await page.getByRole("button", { name: "记一笔" }).click();
  await page.getByLabel("证券").fill("茅台");
  await page.getByLabel("数量").fill("１００");
  await page.getByLabel("成交价").fill("15,00");
  await page.getByLabel("费用").fill("39");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toHaveText("成交价“15,00”不是数字。");
  await page.getByLabel("成交价").fill("0,500");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toHaveText("成交价“0,500”不是数字。");

  await page.getByLabel("成交价").fill("1,500");
  await page.route("**/api/tools/portfolio_manage", lose, { times: 1 });
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("连接不上服务器");
  await page.keyboard.press("Enter");

  const cells = page.getByRole("table", { name: "持仓" }).getByRole("cell");
  await expect(cells).toHaveText([
    /贵州茅台/,
    "100",
    "1,500.00",
    "1,500.39",
    /1,234.56.*腾讯财经/,
    "123,456.00",
    "100.00%",
    /./,
    "-26,583.00",
    "0.00",
  ]);
  await expect(cells.getByText("-26,583.00").last()).toHaveClass(/down/);
  await expect(page.getByRole("region", { name: "仓位分布" })).toContainText("贵州茅台100.00%");

  await page.getByRole("button", { name: "撤销" }).click();
  await page.getByRole("button", { name: "确认撤销" }).click();
  await expect(page.getByText("还没有持仓")).toBeVisible();
  await expect(page.getByText("还没有记录")).toBeVisible();
});

test("the ledger shows what was booked unseen", async ({ page, stage }) => {
  await page.goto("/#/portfolio");
  await expect(page.getByText("还没有持仓")).toBeVisible();
  await page.getByRole("button", { name: "记一笔" }).click();
  await page.getByLabel("证券").fill("600519");
  await page.getByLabel("数量").fill("100");
  await page.getByLabel("成交价").fill("1500");
  await page.route("**/api/tools/portfolio_manage", lose, { times: 1 });
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("连接不上服务器");
  await page.keyboard.press("Escape");
  await expect(page.getByText("它可能已经记入")).toBeVisible();
  await expect(page.getByRole("button", { name: "撤销" })).toHaveCount(1);

  await stage.tool("portfolio_manage", { action: "buy", symbol: "000001", shares: 100, price: 9 });
  await page.getByRole("button", { name: "刷新" }).click();
  await expect(page.getByRole("button", { name: "撤销" })).toHaveCount(2);
});

test("a statement is previewed, and booked only on confirmation", async ({ page, stage }) => {
  await page.goto("/#/portfolio");
  await page.getByRole("button", { name: "导入交割单" }).click();
  const broken =
    "成交日期,操作,证券代码,成交数量,成交均价,发生金额\n20260105,<b>乱写</b>,000001,100,10,-1005";
  const picker = page.getByLabel("交割单文件");
  await picker.setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer: Buffer.from(broken) });
  await expect(page.getByRole("alert")).toContainText(/第 2 行.*<b>乱写<\/b>/i);
  await expect(page.getByRole("button", { name: "确认导入" })).toBeHidden();

  await picker.setInputFiles(STATEMENT);
  await expect(page.getByRole("dialog")).toContainText("将新增 6 条");
  await expect(page.getByRole("table", { name: "导入后的持仓" })).toContainText("1,800");
  expect((await stage.tool("portfolio_manage", { action: "view" })).positions).toEqual([]);

  await page.getByRole("button", { name: "确认导入" }).click();
  await expect(page.getByText("已导入：新增 6 条")).toBeVisible();
  await expect(page.getByRole("table", { name: "持仓", exact: true })).toContainText("1,800");
});

test("without quotes there is no value, and the total says so", async ({ page, stage }) => {
  await stage.breakMarket();
  await stage.tool("portfolio_manage", { action: "buy", symbol: "600519", shares: 1, price: 9 });
  await page.goto("/#/portfolio");
  await expect(page.getByRole("alert")).toContainText("合计不完整：600519.SH 没有行情");
  await expect(page.getByRole("table", { name: "持仓" })).toContainText("无行情");
});
