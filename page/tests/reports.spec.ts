import { readFile } from "node:fs/promises";
import { expect, test } from "./stage";

test.use({ settings: { base_url: "", api_key: "" } });

test("a report is made, read and downloaded", async ({ page, stage }) => {
  await page.goto("/#/reports");
  await expect(page.getByText("还没有报告")).toBeVisible();
  await expect(page.getByText("还没有战绩")).toBeVisible();
  await page.getByRole("button", { name: "生成报告" }).click();
  await page.getByRole("button", { name: "开始生成" }).click();
  await expect(page.getByRole("alert")).toContainText("没有自选股和持仓");

  const buy = { action: "buy", symbol: "600519", shares: 100, price: 1000, fee: 5 };
  await stage.tool("portfolio_manage", { ...buy, date: "2026-02-02" });
  await page.getByLabel("股票").fill("茅台，<b>无</b>");
  await page.getByRole("button", { name: "开始生成" }).click();
  const stock = page.getByRole("region", { name: "贵州茅台" });
  // 100 × (1234.56 − 1000) − 5
  await expect(stock.getByText("+23,451.00")).toHaveClass(/up/);
  await expect(stock.getByRole("link")).toHaveAttribute("href", "#/watchlist/600519.SH");
  await expect(page.getByRole("region", { name: "概览" })).toContainText("<b>无</b>");

  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "下载" }).click();
  expect(await readFile(await (await download).path(), "utf8")).toContain("<svg");
  await page.getByRole("link", { name: "全部报告" }).click();
  await expect(page.getByRole("link", { name: /投资报告 \d{4}/ })).toHaveCount(1);
});

test("a report that fails, or is not there, says why", async ({ page }) => {
  await page.goto("/#/reports/1");
  await expect(page.getByRole("alert")).toContainText("没有这份报告");
  await page.getByRole("link", { name: "全部报告" }).click();
  await page.getByRole("button", { name: "生成报告" }).click();
  await page.getByLabel("股票").fill("没有这家");
  await page.getByRole("button", { name: "开始生成" }).click();
  await expect(page.getByRole("alert")).toContainText("没有这家");
});

// Scores take trading days to come, so these are synthetic.
test("the track record signs its returns and withholds a thin hit rate", async ({ page }) => {
  const horizons = (sample: number, mean_pct: number, hit_rate_pct: number | null) => {
    const calls = { sample, mean_pct, hit_rate_pct };
    return [{ days: 5, calls, over_index: { sample: 0 }, always_buying: { sample: 0 } }];
  };
  const strategies = [{ title: "缠论", horizons: horizons(3, -0.5, null) }];
  const data = { horizons: horizons(25, 1.2, 56), modes: [], strategies, recent: [] };
  await page.route("**/track-record", (route) => route.fulfill({ json: { ok: true, data } }));
  await page.goto("/#/reports");
  await expect(page.getByText("+1.20%")).toHaveClass(/up/);
  await expect(page.getByText("56.00%")).toBeVisible();
  await page.getByLabel("统计范围").selectOption("策略：缠论");
  await expect(page.getByText("-0.50%")).toHaveClass(/down/);
  await expect(page.getByText("样本不足")).toBeVisible();
});
