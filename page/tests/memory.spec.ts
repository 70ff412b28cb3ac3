import { expect, test } from "./stage";

const MARKUP = "<img src=x onerror=alert(1)>";

test("a memory is added, found, edited beside another change, and deleted", async ({
  page,
  stage,
}) => {
  await stage.tool("structured_memory_update", { content: "偏好白酒" });
  await page.goto("/#/memory");
  await page.getByRole("button", { name: "添加记忆" }).click();
  await page.getByLabel("内容").fill(`止损价 180 ${MARKUP}`);
  await page.getByRole("button", { name: "保存" }).click();
  const rows = page.getByRole("main").getByRole("listitem");
  await expect(rows).toContainText([MARKUP, "偏好白酒"]);
  await page.getByRole("searchbox").fill("止损");
  await expect(rows).toHaveCount(1);

  await rows.getByRole("button", { name: "修改" }).click();
  await page.getByLabel("内容").fill("止损价 150");
  await stage.tool("memory_edit", { id: 2, content: "止损价 170" });
  await page.getByRole("button", { name: "保存" }).click();
  await expect(page.getByRole("dialog")).toContainText("止损价 170");
  await expect(page.getByLabel("内容")).toHaveValue("止损价 150");
  await page.getByRole("button", { name: "保存" }).click();
  await expect(rows).toContainText(["止损价 150"]);

  await rows.getByRole("button", { name: "删除" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "删除" }).click();
  await expect(page.getByText("没有找到相关记忆")).toBeVisible();
});

test("notes that changed elsewhere are shown before they are replaced", async ({ page, stage }) => {
  await page.goto("/#/memory");
  await expect(page.getByText("还没有记忆")).toBeVisible();
  await page.getByRole("button", { name: "编辑笔记" }).click();
  await page.getByLabel("笔记内容").fill(`## 原则\n${MARKUP}`);
  await stage.tool("write_memory", { content: "不加杠杆" });
  await page.getByRole("button", { name: "保存" }).click();
  await expect(page.getByText("不加杠杆")).toBeVisible();
  expect(await stage.tool("read_memory", {})).toEqual({ content: "不加杠杆" });
  await page.getByRole("button", { name: "保存" }).click();
  await expect(page.getByRole("heading", { name: "原则" })).toBeVisible();
  await expect(page.getByText(MARKUP)).toBeVisible();
  await expect(page.locator("main img")).toHaveCount(0);
});
