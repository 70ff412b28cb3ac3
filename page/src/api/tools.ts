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
  const outcome = await api<Outcome<Data>>("POST", path`api/tools/${name}`, { body: args, signal });
  if (!outcome.ok) throw new ApiError(200, outcome.text);
  return outcome;
}
