import { api } from "../../api/client";
import { type Outcome, succeeded } from "../../api/tools";

/** The data of a route that answers like a tool. */
export async function listing<Data>(to: string, signal: AbortSignal): Promise<Data> {
  return succeeded(await api<Outcome<Data>>("GET", to, { signal })).data;
}
