// The real binary and its stand-ins for each test, and what must hold of every test.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect } from "@playwright/test";

const built = resolve("..", process.env.CARGO_TARGET_DIR ?? "target", "debug");

/** One answer of the model. With `held`, the text stops midway until `release`. */
type Answer = {
  text?: string;
  reasoning?: string;
  calls?: [string, object][];
  held?: boolean;
  status?: number;
};

async function open(settings: Record<string, string>) {
  const child = spawn(`${built}/stage`, [`${built}/xclaw`, JSON.stringify(settings)], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  const order = (command: unknown) => {
    child.stdin.write(`${JSON.stringify(command)}\n`);
    return next();
  };
  const { url, home, model_url, model_key } = await next();
  const token = settings.web_auth_token;
  const api = async (method: string, path: string, body?: object) => {
    const response = await fetch(url + path, {
      method,
      body: body && JSON.stringify(body),
      headers: {
        "content-type": "application/json",
        ...(token && { authorization: `Bearer ${token}` }),
      },
    });
    expect(response.ok, `${method} ${path} gave ${response.status}`).toBe(true);
    return response.json();
  };
  return {
    url: url as string,
    home: home as string,
    model: { url: model_url as string, key: model_key as string },
    api,
    /** Runs a tool, which must succeed, and gives its data. */
    async tool(name: string, args: object) {
      const outcome = await api("POST", `/api/tools/${name}`, args);
      expect(outcome.ok, outcome.text).toBe(true);
      return outcome.data;
    },
    /** Queues answers. Without one, the model is the test kit's `assistant`. */
    modelSays: (...answers: Answer[]) => order({ say: answers }),
    release: () => order("release"),
    /** The bodies of the requests that the model has had. */
    modelRequests: () => order("requests"),
    breakMarket: () => order("break_market"),
    log: (): Promise<string> => order("log"),
    async close() {
      child.stdin.end();
      await once(child, "exit");
    },
  };
}

export type Stage = Awaited<ReturnType<typeof open>>;

export const test = base.extend<{ settings: Record<string, string>; stage: Stage }>({
  settings: [{}, { option: true }],
  stage: async ({ settings }, use) => {
    const stage = await open(settings);
    await use(stage);
    await stage.close();
  },
  baseURL: ({ stage }, use) => use(stage.url),
  // Every test fails on a script error, a breach of the policy, or a request that leaves the
  // documented API.
  page: async ({ page, baseURL }, use) => {
    const { paths } = await (await fetch(`${baseURL}/openapi.json`)).json();
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods as object).map(
        (method) => new RegExp(`^${method} ${path.replace(/{[^}]+}/g, "[^/]+")}$`, "i"),
      ),
    );
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (/Content.Security.Policy/i.test(message.text())) faults.push(message.text());
    });
    page.on("request", (request) => {
      const url = new URL(request.url());
      const call = `${request.method()} ${url.pathname}`;
      if (url.protocol.startsWith("http") && url.origin !== baseURL) faults.push(url.href);
      if (request.resourceType() === "fetch" && !routes.some((route) => route.test(call))) {
        faults.push(`undocumented: ${call}`);
      }
    });
    // For working on the page without rebuilding the binary each time.
    const bundle = process.env.TEST_PAGE_BUNDLE;
    if (bundle) {
      await page.route(/\/app\.(js|css)$/, (route) =>
        route.fulfill({ path: bundle + new URL(route.request().url()).pathname }),
      );
    }
    await use(page);
    expect(faults).toEqual([]);
  },
});

/** The same checks on a server that is already running at `TEST_PAGE_URL`, with no stage. */
export const deployed = test.extend({ baseURL: process.env.TEST_PAGE_URL });

export { expect };
