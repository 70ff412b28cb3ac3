import { expect, test } from "./stage";

const STOCK = "/#/watchlist/600519.SH";
const MARKUP = '<img src=x onerror="throw 1"><b>粗</b>';
const figure = (value: number) =>
  value.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

test("a stock is found by pinyin, added, and removed", async ({ page }) => {
  await page.goto("/#/watchlist");
  await expect(page.getByText("还没有自选股")).toBeVisible();
  await page.getByRole("searchbox").fill("ylzg");
  await page.keyboard.press("Enter");
  const found = page.getByRole("list", { name: "搜索结果" }).getByRole("listitem");
  await expect(found).toHaveCount(2);
  await found.filter({ hasText: "样例重工" }).getByRole("button", { name: "加自选" }).click();
  const row = page.getByRole("row", { name: /603001.SH/ });
  await expect(row).toContainText(/8\.80 元\+10\.00%北京 .* 腾讯财经/);
  await row.getByRole("button", { name: "移除 样例重工" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "移除" }).click();
  await expect(page.getByText("还没有自选股")).toBeVisible();
});

test("markup in a name or a note stays text, and a suspension is marked", async ({
  page,
  stage,
}) => {
  await stage.tool("watchlist_manage", { action: "add", symbol: "002001", name: MARKUP });
  await page.goto("/#/watchlist");
  await page.getByRole("button", { name: /^备注/ }).click();
  await page.getByRole("textbox", { name: "备注" }).fill(`注${MARKUP}`);
  await page.getByRole("button", { name: "保存" }).click();
  const table = page.getByRole("table");
  await expect(table.getByRole("link")).toHaveText(MARKUP);
  await expect(table.getByText(`注${MARKUP}`)).toBeVisible();
  await expect(table.getByText("停牌", { exact: true })).toBeVisible();
  await expect(table.locator("img, b")).toHaveCount(0);
});

test("the crosshair reads out the server's figures", async ({ page, stage }) => {
  const { bars } = (await stage.api("GET", "/api/investment/candles?symbol=600519")).data;
  await page.goto(STOCK);
  const card = page.getByRole("region", { name: "K线" });
  const chart = card.getByRole("slider");
  await expect(card).toContainText(`MA60 ${figure(bars[249].indicators.ma[60])}`);
  await expect(card).toContainText("量(股) 250.00万");
  await chart.press("ArrowLeft");
  await expect(card).toContainText(`${bars[248].date}开 ${figure(bars[248].open)}`);

  await card.getByRole("button", { name: "KDJ" }).click();
  await page.getByRole("button", { name: "切换到深色" }).click();
  await chart.hover({ position: { x: 200, y: 100 } });
  await expect(chart).toHaveAttribute("aria-valuenow", /^1\d\d$/);
  const bar = bars[Number(await chart.getAttribute("aria-valuenow"))];
  await expect(card).toContainText(`${bar.date}开 ${figure(bar.open)}`);
  await expect(card).toContainText(`J ${figure(bar.indicators.kdj.j)}`);
});

test("a backtest shows its curve, figures and trades", async ({ page, stage }) => {
  await page.goto("/#/watchlist/300750.SZ");
  await page.getByLabel("快线周期").fill("40");
  await page.getByRole("button", { name: "开始回测" }).click();
  await expect(page.getByRole("alert")).toHaveText("快线周期（40）必须小于慢线周期（30）。");
  await expect(page.getByLabel("快线周期")).toHaveValue("40");

  await page.getByLabel("快线周期").fill("5");
  await page.getByRole("button", { name: "开始回测" }).click();
  const report = await stage.tool("stock_backtest", {
    symbol: "300750",
    fast_period: 5,
    chart: false,
  });
  const result = page.getByRole("region", { name: "回测结果" });
  await expect(result).toContainText(`最大回撤${figure(report.max_drawdown_pct)}%`);
  await expect(result).toContainText(`策略 ${figure(report.final_equity)}`);
  await expect(result.getByRole("table", { name: "交易记录" }).getByRole("row")).toHaveCount(
    report.trades.length + 1,
  );
});

const verdict = JSON.stringify({
  subject: "贵州茅台",
  action: "hold",
  confidence: 60,
  summary: "走势平稳",
  for_holders: "继续持有",
  for_others: "等待回调",
  overturn: ["跌破年线"],
});

test("an analysis shows its progress and then the dashboard", async ({ page, stage }) => {
  await stage.modelSays({ text: verdict }, { text: verdict, held: true });
  await page.goto(STOCK);
  await page.getByLabel("分析深度").selectOption("quick");
  await page.getByRole("button", { name: "分析", exact: true }).click();
  const steps = page.getByRole("list", { name: "分析进度" }).getByRole("listitem");
  await expect(steps).toHaveText([/技术面.*完成/, /决策.*进行中/]);
  await page.getByRole("link", { name: "返回自选" }).click();
  await page.goBack();
  await expect(steps).toHaveCount(2);
  await stage.release();
  const dashboard = page.getByRole("region", { name: "分析结论" });
  await expect(dashboard).toContainText(/持有信心 60\/100未评估风险.*未持有：等待回调.*跌破年线/);

  await page.goto("/#/chat");
  await page.reload();
  await page.getByRole("navigation", { name: "对话列表" }).getByRole("link").click();
  await expect(page.getByRole("article", { name: "回答" })).toContainText("走势平稳");
});

test("an analysis that is not streamed is polled", async ({ page, stage }) => {
  await stage.modelSays({ text: verdict }, { text: verdict });
  // As the gateway answers when its time runs out.
  await page.route("**/api/chat/stream*", async (route) => {
    const headers = { ...route.request().headers(), prefer: "respond-async" };
    await route.fulfill({ response: await route.fetch({ url: `${stage.url}/api/chat`, headers }) });
  });
  await page.goto(STOCK);
  await page.getByLabel("分析深度").selectOption("quick");
  await page.getByRole("button", { name: "分析", exact: true }).click();
  await expect(page.getByRole("region", { name: "分析结论" })).toContainText("走势平稳");
});

test("with the sources down the list stays, and no figure is made up", async ({ page, stage }) => {
  await stage.breakMarket();
  await stage.tool("watchlist_manage", { action: "add", symbol: "603002" });
  await page.goto("/#/watchlist");
  await expect(page.getByRole("row", { name: /603002/ })).toContainText("— —暂无行情");
  await page.getByRole("link", { name: "603002.SH" }).click();
  await page.getByRole("button", { name: "分析", exact: true }).click();
  await expect(page.getByRole("alert").filter({ hasText: "数据源都失败了" })).toHaveCount(3);
  await expect(page.getByRole("slider")).toHaveCount(0);
});
