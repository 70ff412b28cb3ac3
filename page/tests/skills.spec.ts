import { readFile } from "node:fs/promises";
import { expect, test } from "./stage";

const YAML = `name: rates
description: <b>汇率</b>
tools:
  - name: get_rate
    http:
      url: https://rates.example/v1?key=$RATES_KEY
`;

test("a skill is previewed, installed and removed by the administrator", async ({
  page,
  stage,
}) => {
  await page.goto("/#/skills");
  await expect(page.getByText("只有管理员可以")).toBeVisible();
  await page
    .getByLabel("管理员令牌")
    .fill(await readFile(`${stage.home}/xclaw.data/admin_token`, "utf8"));
  await page.getByRole("button", { name: "登录" }).click();

  await page.getByRole("button", { name: "安装技能" }).click();
  const [dialog, own] = [page.getByRole("dialog"), page.getByRole("region", { name: "已安装" })];
  await dialog.getByLabel("网址").fill(`${stage.url}/gone.yaml`);
  await dialog.getByRole("button", { name: "预览" }).click();
  await expect(dialog.getByRole("alert")).toContainText("gone.yaml");
  await dialog.getByLabel("网址").clear();
  const file = { name: "rates.yaml", mimeType: "text/yaml", buffer: Buffer.from(YAML) };
  await dialog.getByLabel("或选择文件").setInputFiles(file);
  await dialog.getByRole("button", { name: "预览" }).click();
  for (const part of ["<b>汇率</b>", "rates.example", "RATES_KEY 还没有设置", "只安装你信任的"]) {
    await expect(dialog).toContainText(part);
  }
  await dialog.getByRole("button", { name: "信任并安装" }).click();
  await expect(own).toContainText("get_rate");

  await own.getByRole("button", { name: "移除 rates" }).click();
  await dialog.getByRole("button", { name: "移除" }).click();
  await expect(own).toContainText("还没有安装技能");
});
