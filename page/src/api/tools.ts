import { ApiError, api, path } from "./client";

export interface Attachment {
  id: string;
  name: string;
  title: string;
  media_type: string;
}

export interface Outcome<Data> {
  ok: boolean;
  text: string;
  data: Data;
  attachments?: Attachment[];
}

/** Runs a tool. Its failure is thrown, in the tool's own words. */
export async function runTool<Data>(
  name: string,
  args: object = {},
  signal?: AbortSignal,
): Promise<Outcome<Data>> {
  return succeeded(await api("POST", path`api/tools/${name}`, { body: args, signal }));
}

/** Calls with the same `key` change what is stored once, however many arrive. */
export async function runToolOnce<Data>(
  key: string,
  name: string,
  args: object,
): Promise<Outcome<Data>> {
  const headers = { "Idempotency-Key": key };
  return succeeded(await api("POST", path`api/tools/${name}`, { body: args, headers }));
}

/** `crypto.randomUUID` is missing where the page is served over plain HTTP. */
export function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

export function succeeded<Data>(outcome: Outcome<Data>): Outcome<Data> {
  if (!outcome.ok) throw new ApiError(200, outcome.text);
  return outcome;
}
