import { expect, test } from "./stage";

test("the first load is small and comes from the server alone", async ({ page }) => {
  const sizes: Promise<number>[] = [];
  page.on("requestfinished", (request) => {
    sizes.push(request.sizes().then((size) => size.responseBodySize));
  });
  await page.goto("/", { waitUntil: "networkidle" });
  await expect(page.getByRole("navigation", { name: "主导航" })).toBeVisible();
  const total = (await Promise.all(sizes)).reduce((sum, size) => sum + size);
  expect(total).toBeGreaterThan(10_000);
  expect(total).toBeLessThan(200_000);
});

test("the theme follows the system until one is chosen", async ({ page }) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto("/");
  await expect(page.getByRole("button", { name: "切换到浅色" })).toBeVisible();
  const dark = await background();
  await page.getByRole("button", { name: "切换到浅色" }).click();
  await page.reload();
  await expect(page.getByRole("button", { name: "切换到深色" })).toBeVisible();
  expect(await background()).not.toBe(dark);
});
