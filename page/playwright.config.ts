import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

const onPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((n) => join(folder, n)),
  )
  .find(existsSync);

export default defineConfig({
  testDir: "tests",
  // That one needs a deployment, which tests/lambdas gives it.
  testIgnore: process.env.TEST_PAGE_URL ? [] : "deployed.spec.ts",
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  reporter: "list",
  // These only keep a broken test from hanging.
  timeout: 90_000,
  expect: { timeout: 20_000 },
  use: {
    locale: "zh-CN",
    timezoneId: "Asia/Shanghai",
    launchOptions: {
      executablePath: process.env.TEST_CHROMIUM ?? onPath,
      args: ["--disable-gpu", "--disable-quic", "--no-proxy-server"],
    },
  },
});
