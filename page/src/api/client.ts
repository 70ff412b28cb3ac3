// The one way to the server. Paths are relative, so the page also works below a prefix.

import { signal } from "@preact/signals";
import { stored } from "../stored";

/** Whom the page acts for, on the routes that ask. */
export const OWNER = { chat_id: "web_default" };

export const token = stored("token");
/** Set while refused requests wait for a token. Clearing it sends them again, or fails them. */
export const tokenRefused = signal(false);

/** Its message is in Chinese, and fit to show. `status` is 0 when no answer came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface Options {
  query?: Record<string, string | number | boolean | null | undefined>;
  /** A `Blob` is sent as it is, and anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** A token to try in place of the kept one. Its refusal is only thrown. */
  token?: string;
}

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** A path in which each value stays one segment: path`api/files/${id}`. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/** A successful response, with its body unread. */
export async function send(method: Method, to: string, options: Options = {}): Promise<Response> {
  const url = new URL(to, document.baseURI);
  for (const [name, value] of Object.entries(options.query ?? {})) {
    if (value != null && value !== "") url.searchParams.set(name, String(value));
  }
  const { body, signal } = options;
  const isFile = body instanceof Blob;
  const headers = new Headers(options.headers);
  const shown = options.token ?? token.value;
  if (shown) headers.set("Authorization", `Bearer ${shown}`);
  if (method !== "GET") {
    headers.set("Content-Type", isFile ? "application/octet-stream" : "application/json");
  }
  let response: Response;
  try {
    response = await fetch(url, {
      method,
      headers,
      signal,
      body: isFile ? body : JSON.stringify(body),
    });
  } catch (error) {
    throw signal?.aborted ? error : new ApiError(0, "连接不上服务器，请检查网络后重试。");
  }
  if (response.status === 401 && options.token === undefined) {
    if (token.value === shown) await askForToken();
    if (token.value !== shown) return send(method, to, options);
  }
  if (!response.ok) throw new ApiError(response.status, await explain(response));
  return response;
}

function askForToken(): Promise<void> {
  tokenRefused.value = true;
  return new Promise((resolve) => {
    const stop = tokenRefused.subscribe((waiting) => {
      if (waiting) return;
      stop();
      resolve();
    });
  });
}

export async function api<T>(method: Method, to: string, options?: Options): Promise<T> {
  return (await send(method, to, options)).json();
}

const CAUSES: Record<number, string> = {
  401: "需要有效的访问令牌",
  403: "没有权限",
  404: "没有找到",
  409: "与已有的内容冲突",
  413: "内容太大",
  422: "填写的内容有误",
  429: "请求太频繁或额度已用完",
  503: "服务暂时不可用",
};

/** The server words some errors for people, in Chinese, and the rest for programmers. */
async function explain(response: Response): Promise<string> {
  const problem: { detail?: string | { msg: string }[] } = await response.json().catch(() => ({}));
  const { detail = "" } = problem;
  const text = typeof detail === "string" ? detail : detail.map((item) => item.msg).join("；");
  if (/\p{Script=Han}/u.test(text)) return text;
  const cause = CAUSES[response.status] ?? `请求失败（${response.status}）`;
  return text ? `${cause}：${text}` : `${cause}。`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
