import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { expect, type Stage, test } from "./stage";

const ADMIN = "admin-token-0123456789";
const USER = "user-token-0123456789";

const storage = (page: Page) => page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
const keptToken = async (stage: Stage) =>
  (await readFile(`${stage.home}/xclaw.data/admin_token`, "utf8")).trim();

async function enter(page: Page, label: string, token: string) {
  await page.getByLabel(label, { exact: true }).fill(token);
  await page.getByLabel(label, { exact: true }).press("Enter");
}

test.describe("with no model", () => {
  test.use({ settings: { llm_provider: "", api_key: "", base_url: "" } });

  test("the printed link leads to a working model, with no restart", async ({ page, stage }) => {
    await expect.poll(stage.log).toContain("#token=");
    await page.goto(/http:\S+#token=\w+/.exec(await stage.log())?.[0] ?? "");
    await page.getByRole("link", { name: "去配置" }).click();
    await page.getByLabel("API Key").fill("sk-wrong");
    await page.getByLabel("接口地址").fill(stage.model.url);
    await page.getByRole("button", { name: "测试并保存" }).click();
    await expect(page.getByRole("alert")).toContainText("API Key 无效");

    await page.getByLabel("API Key").fill(stage.model.key);
    await page.getByRole("button", { name: "测试并保存" }).click();
    await expect(page.getByText("已保存并生效")).toBeVisible();
    await expect(page.getByLabel("API Key")).toHaveValue("");
    expect((await stage.api("POST", "/api/chat", { message: "你好" })).reply).toBe("答：你好");
    expect((await stage.log()) + (await storage(page))).not.toContain(stage.model.key);
    await page.goBack();
    expect(page.url()).not.toContain("token");
    await expect(page.getByRole("link", { name: "去配置" })).toBeHidden();
  });

  test("only the administrator is offered the form", async ({ page, stage }) => {
    await page.goto("/");
    await page.getByRole("link", { name: "如何配置" }).click();
    await expect(page.getByText("只有管理员可以配置模型")).toBeVisible();
    await enter(page, "管理员令牌", "wrong");
    await expect(page.getByRole("alert")).toContainText("令牌不正确");
    await expect(page.getByLabel("API Key")).toBeHidden();
    await enter(page, "管理员令牌", await keptToken(stage));
    await expect(page.getByLabel("API Key")).toBeVisible();
  });
});

test.describe("with a fallback that has its own key", () => {
  const unset = { llm_provider: "", api_key: "", base_url: "" };
  test.use({ settings: { ...unset, fallback_model: "spare", fallback_api_key: "sk-spare" } });

  test("that key does not follow the model to a new address", async ({ page, stage }) => {
    await page.goto(`/#token=${await keptToken(stage)}`);
    await page.getByRole("link", { name: "去配置" }).click();
    await page.getByLabel("API Key").fill(stage.model.key);
    await page.getByLabel("接口地址").fill(stage.model.url);
    await page.getByRole("button", { name: "测试并保存" }).click();
    await expect(page.getByRole("alert")).toContainText("没有保存：fallback_api_key");
    expect(await stage.modelRequests()).toEqual([]);
  });
});

test.describe("with tokens", () => {
  test.use({ settings: { web_auth_token: ADMIN, multi_user_mode: "true", user_tokens: USER } });

  test("a token is asked for, and nothing outlasts its holder", async ({ page }) => {
    await page.goto("/#/usage");
    await enter(page, "访问令牌", "错的");
    await expect(page.getByRole("dialog").getByRole("alert")).toContainText("令牌不正确");
    await enter(page, "访问令牌", ADMIN);
    await expect(page.getByRole("region", { name: "所有用户的今日用量" })).toBeVisible();
    await page.evaluate(() => localStorage.setItem("xclaw.draft", "我的持仓"));

    // A link never replaces a token unasked.
    await page.goto(`/#token=${USER}`);
    await expect(page.getByRole("dialog")).toContainText("这个链接带有一个令牌");
    expect(await storage(page)).toContain(ADMIN);
    const reloaded = page.waitForEvent("load");
    await page.getByRole("button", { name: "登录" }).click();
    await reloaded;
    await page.getByRole("link", { name: "设置" }).click();
    await expect(page.getByText("普通用户")).toBeVisible();
    expect(await storage(page)).not.toMatch(/我的持仓|admin-token/);

    await page.getByRole("button", { name: "退出登录" }).click();
    await page.getByRole("button", { name: "退出", exact: true }).click();
    await expect(page.getByRole("dialog", { name: "输入访问令牌" })).toBeVisible();
    expect(await storage(page)).not.toContain(USER);
  });

  test("a link with a user's token is not taken unasked, even here", async ({ page }) => {
    await page.goto(`/#token=${USER}`);
    await expect(page.getByRole("dialog")).toContainText("这个链接带有一个令牌");
    expect(await storage(page)).not.toContain(USER);
  });

  test("a refused request goes on with what was typed", async ({ page }) => {
    // As if the token had been replaced on the server after the page was opened.
    let expired = false;
    await page.route("**/api/**", (route) => {
      const headers = route.request().headers();
      if (!expired) headers.authorization = `Bearer ${ADMIN}`;
      return route.continue({ headers });
    });
    await page.goto("/#token=old");
    await page.getByRole("link", { name: "技能" }).click();
    await expect(page.getByText("还没有安装技能")).toBeVisible();
    await page.getByRole("button", { name: "安装技能" }).click();
    const buffer = Buffer.from("---\nname: review\ndescription: 复盘步骤\n---\n先看指数");
    await page
      .getByLabel("或选择文件")
      .setInputFiles({ name: "SKILL.md", mimeType: "text/plain", buffer });
    expired = true;
    await page.getByRole("button", { name: "预览" }).click();
    await expect(page.getByText("原来的令牌已失效")).toBeVisible();
    await enter(page, "访问令牌", ADMIN);
    await expect(page.getByRole("dialog", { name: "安装技能" })).toContainText("复盘步骤");
  });
});
