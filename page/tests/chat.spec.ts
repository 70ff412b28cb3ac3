import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { expect, test } from "./stage";

const field = (page: Page) => page.getByRole("textbox", { name: "输入消息" });
const replies = (page: Page) => page.getByRole("article", { name: "回答" });
const questions = (page: Page) => page.getByRole("article", { name: "我的消息" });
const list = (page: Page) => page.getByRole("navigation", { name: "对话列表" });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

async function ask(page: Page, text: string) {
  await expect(button(page, "发送")).toBeVisible();
  await field(page).fill(text);
  await field(page).press("Enter");
}

const SLOW = { text: "开头的话，中间还有很长很长的一段，最后是结尾", held: true };
const STREAM = "**/api/chat/stream?*";

test("a reply streams, with its steps, its table and its chart", async ({ page, stage }) => {
  await stage.modelSays(
    {
      reasoning: "先看走势",
      calls: [
        ["todo_write", { items: ["看K线"] }],
        ["stock_history", { symbol: "600519" }],
      ],
    },
    { text: `${SLOW.text}\n\n|项|值|\n|-|-|\n|甲|1|`, held: true },
  );
  await page.goto("/");
  await expect(list(page)).toContainText("还没有对话");
  await ask(page, "茅台走势");
  await expect(replies(page)).toContainText("开头");
  await expect(page.getByRole("list", { name: "计划" })).toContainText("看K线");
  await expect(page.getByRole("table")).toHaveCount(0);
  await expect(list(page)).toContainText("茅台走势");
  await stage.release();
  await expect(page.getByRole("cell", { name: "甲" })).toBeVisible();

  await page.reload();
  await expect(replies(page).locator(".attachment img")).toHaveJSProperty("naturalWidth", 1080);
  await page.getByText("查看过程").click();
  await expect(page.getByText("先看走势")).toBeVisible();
  await page.getByText("历史K线", { exact: true }).click();
  await expect(replies(page).locator("pre:visible").last()).toContainText("贵州茅台");
});

test("stopping keeps what was written", async ({ page, stage }) => {
  await stage.modelSays(SLOW);
  await page.goto("/");
  await ask(page, "讲讲");
  await expect(replies(page)).toContainText("开头");
  await button(page, "停止").click();
  await expect(replies(page)).toContainText(/开头.*已停止/s);
  await ask(page, "再来");
  await expect(replies(page).last()).toContainText("答：再来");
});

test("a reload picks the turn up, and keeps the draft", async ({ page, stage }) => {
  await stage.modelSays(SLOW);
  await page.goto("/");
  await ask(page, "讲讲");
  await expect(replies(page)).toContainText("开头");
  await field(page).fill("下一个问题");
  await page.reload();
  await expect(button(page, "停止")).toBeVisible();
  await stage.release();
  await expect(replies(page)).toContainText(SLOW.text);
  await expect(questions(page)).toHaveText(["讲讲"]);
  await expect(field(page)).toHaveValue("下一个问题");
  expect(await stage.modelRequests()).toHaveLength(1);
});

test("a 202, a broken stream and a lost response each end in one answer", async ({
  page,
  stage,
}) => {
  await page.goto("/");
  for (const [index, fault] of ["202", "broken", "lost"].entries()) {
    await page.route(
      STREAM,
      async (route) => {
        const headers = { ...route.request().headers(), prefer: "respond-async" };
        const response = await route.fetch({ url: `${stage.url}/api/chat`, headers });
        if (fault === "202") return route.fulfill({ response });
        if (fault === "lost") return route.abort();
        const { turn_id } = await response.json();
        return route.fulfill({ headers: { "x-turn-id": turn_id }, body: 'data: {"type":"te' });
      },
      { times: 1 },
    );
    await ask(page, fault);
    await expect(replies(page).nth(index)).toContainText(`答：${fault}`);
  }
  await expect(questions(page)).toHaveText(["202", "broken", "lost"]);
  expect(await stage.modelRequests()).toHaveLength(3);
});

test("a failed send keeps what was typed, and its key", async ({ page, stage }) => {
  const keys = new Set<string | undefined>();
  page.on("request", (request) => {
    if (request.url().includes("/api/chat")) keys.add(request.headers()["idempotency-key"]);
  });
  await page.route(/\/api\/chat/, (route) => route.abort());
  await page.goto("/");
  await ask(page, "买入一百股");
  await expect(page.getByRole("alert")).toContainText("发送失败");
  await page.unroute(/\/api\/chat/);
  await page.reload();
  await expect(field(page)).toHaveValue("买入一百股");
  await button(page, "发送").click();
  await expect(replies(page)).toContainText("答：买入一百股");
  expect([...keys]).toEqual([expect.any(String)]);

  await stage.modelSays({ status: 401, text: "bad key" });
  await ask(page, "模型会失败");
  await expect(replies(page).last().locator(".problem")).toBeVisible();
  await expect(field(page)).toHaveValue("模型会失败");
});

test("Enter does not send while an input method composes", async ({ page }) => {
  await page.goto("/");
  await field(page).fill("mao");
  await field(page).dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await field(page).dispatchEvent("keydown", { key: "Enter", keyCode: 229 });
  await field(page).press("Shift+Enter");
  await field(page).pressSequentially("tai", { delay: 100 });
  await field(page).press("Enter");
  await expect(replies(page)).toContainText(/答：mao\s*tai/);
  await expect(questions(page)).toHaveCount(1);
});

test("files come by picker, paste and drop", async ({ page, stage }) => {
  await page.goto("/");
  await page.locator("input[type=file]").setInputFiles([
    { name: "选的.txt", mimeType: "text/plain", buffer: Buffer.from("甲") },
    { name: "空的.txt", mimeType: "text/plain", buffer: Buffer.from("") },
  ]);
  await expect(page.getByRole("alert")).toContainText("“空的.txt”没有上传");
  await field(page).evaluate((element) => {
    const holding = (name: string) => {
      const data = new DataTransfer();
      data.items.add(new File([name], name));
      return data;
    };
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData: holding("贴的.txt") }));
    element.dispatchEvent(
      new DragEvent("drop", { dataTransfer: holding("拖的.txt"), bubbles: true }),
    );
  });
  await expect(page.getByRole("button", { name: /^移除/ })).toHaveCount(3);
  await button(page, "移除 贴的.txt").click();
  await button(page, "发送").click();
  await expect(replies(page)).toContainText("答：");
  await expect(questions(page).getByRole("button")).toHaveText(["选的.txt", "拖的.txt"]);
  expect(JSON.stringify(await stage.modelRequests())).toContain("拖的.txt");
});

test("a previewed import is booked by its button", async ({ page, stage }) => {
  const holdings = [{ symbol: "600519", shares: 200, cost: 1500.5 }];
  const { code } = await stage.tool("portfolio_import", { holdings });
  await stage.modelSays({ text: `请发送：**确认导入 ${code}**` });
  await page.goto("/");
  await ask(page, "导入");
  await button(page, "查看原始预览").click();
  await expect(replies(page).nth(1)).toContainText("等待确认的是");
  await button(page, "确认导入").click();
  await expect(questions(page).last()).toHaveText(`确认导入 ${code}`);
  await ask(page, "/portfolio");
  await expect(replies(page).nth(3)).toContainText("贵州茅台");
});

test("conversations are searched, renamed, pinned, exported and deleted", async ({ page }) => {
  await page.goto("/");
  for (const text of ["白酒", "银行"]) {
    await button(page, "新对话").click();
    await expect(page.getByText("今天想了解什么？")).toBeVisible();
    await ask(page, text);
    await expect(list(page).getByRole("link").first()).toContainText(text);
  }
  const links = list(page).getByRole("link");
  await links.last().click();
  await expect(questions(page)).toHaveText(["白酒"]);
  await button(page, "重命名").click();
  await page.getByLabel("标题").fill("消费");
  await button(page, "保存").click();
  await button(page, "置顶").click();
  await expect(links).toHaveText([/消费.*置顶/, /银行/]);
  await page.getByRole("searchbox").fill("白酒");
  await expect(links).toHaveText([/消费/]);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "导出").click(),
  ]);
  expect(await readFile(await download.path(), "utf8")).toContain("答：白酒");
  const address = page.url();
  await button(page, "删除对话").click();
  await button(page, "删除").click();
  await expect(list(page)).toContainText("没有找到对话");
  await expect(page.getByText("今天想了解什么？")).toBeVisible();
  await page.goto(address);
  await expect(page.getByText("这个对话不存在")).toBeVisible();

  await page.setViewportSize({ width: 390, height: 844 });
  await button(page, "对话列表").click();
  await page.getByRole("dialog").getByRole("link", { name: /银行/ }).click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await expect(questions(page)).toHaveText(["银行"]);
});

test("a scheduled result is unread until it is opened", async ({ page, stage }) => {
  const task = { description: "提醒", prompt: "该复盘了", cron_expression: "0 9 1 1 *" };
  await stage.tool("schedule_task", { ...task, remind_only: true });
  await page.clock.install();
  await page.goto("/");
  await expect(list(page)).toContainText("还没有对话");
  await stage.tool("run_scheduled_task", { task_id: 1 });
  await expect.poll(async () => (await stage.api("GET", "/api/sessions"))[0]?.unread).toBe(true);
  await page.clock.fastForward(30_000);
  const dots = page.getByRole("img", { name: "未读" });
  await expect(dots).toHaveCount(2);
  await list(page).getByRole("link").click();
  await expect(replies(page)).toContainText(/定时推送.*该复盘了/s);
  await expect(dots).toHaveCount(0);
});

test("markup stays inert wherever it comes from", async ({ page, stage }) => {
  const markup = "<img src=x onerror=alert(1)><script>alert(2)</script>";
  const remote = `![图](${stage.model.url}/pixel.png) [链接](javascript:alert(3))`;
  await stage.tool("write_file", { path: "a.txt", content: markup });
  await stage.modelSays(
    { reasoning: markup, calls: [["read_file", { path: "a.txt" }]] },
    { text: `${markup}\n\n${remote}` },
  );
  await page.goto("/");
  await page.locator("input[type=file]").setInputFiles([
    { name: "<b onclick=x>&lt;.html", mimeType: "text/html", buffer: Buffer.from(markup) },
    { name: markup, mimeType: "text/html", buffer: Buffer.from("") },
  ]);
  await expect(page.getByRole("list", { name: "附件" })).toContainText("&lt;.html");
  await expect(page.getByRole("alert")).toContainText(markup);
  await expect(page.locator(".chat-composer img")).toHaveCount(0);
  await ask(page, markup);
  await expect(replies(page).locator(".markdown")).toContainText(markup);
  await expect(questions(page)).toContainText(markup);
  await expect(page.getByRole("heading", { level: 1 })).toContainText("<img src=x");
  await expect(list(page)).toContainText("<img src=x");
  await expect(replies(page).locator("pre").last()).toContainText(markup);
  const live = 'main :is(script, [onerror], img:not([src="icon.svg"]), [href^=javascript])';
  await expect(page.locator(live)).toHaveCount(0);
});

test.describe(() => {
  test.use({ settings: { rate_limit_per_minute: "1000" } });

  test("a conversation beyond the list has its title and its actions", async ({ page, stage }) => {
    const { id, updated_at } = await stage.api("POST", "/api/sessions", { title: "最早的" });
    for (let n = 0; n < 101; n++) await stage.api("POST", "/api/sessions", {});
    await page.goto("/");
    await expect(list(page).getByRole("link")).toHaveCount(100);
    await expect(list(page)).not.toContainText("最早的");
    await page.goto(`/#/chat/${id}`);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("最早的");
    await expect(button(page, "删除对话")).toBeVisible();
    // The API's time is in UTC, and the browser is in Beijing.
    const beijing = new Date(Date.parse(`${updated_at}Z`) + 8 * 3_600_000).toISOString();
    await expect(list(page).getByRole("link").last()).toContainText(beijing.slice(11, 16));
  });

  test("a long conversation is read a page at a time", async ({ page, stage }) => {
    for (let n = 1; n <= 20; n++) await stage.api("POST", "/api/chat", { message: `第${n}问` });
    const [{ id }] = await stage.api("GET", "/api/sessions");
    const queries = new Set<string>();
    page.on("request", (request) => {
      const url = new URL(request.url());
      if (/messages|turns/.test(url.pathname)) queries.add(url.search);
    });
    await page.goto(`/#/chat/${id}`);
    await expect(replies(page)).toHaveCount(15);
    await expect(replies(page).last()).toBeInViewport();
    expect([...queries]).toEqual(["?limit=30"]);
    await button(page, "更早的消息").click();
    await expect(replies(page)).toHaveCount(20);
    await expect(page.getByText("第6问", { exact: true })).toBeInViewport();
    await expect(questions(page).first()).toHaveText("第1问");
    await expect(button(page, "更早的消息")).toHaveCount(0);
  });
});
