import { ApiError, api } from "../../api/client";
import { type Outcome, succeeded } from "../../api/tools";

/** The data of a route that answers like a tool, and gives 404 while `skill` is off. */
export async function listing<Data>(to: string, skill: string, signal: AbortSignal): Promise<Data> {
  const outcome = await api<Outcome<Data>>("GET", to, { signal }).catch((error: unknown) => {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
    throw new Error(`这项功能未启用：请在配置的 enabled_skills 中加入 ${skill}。`);
  });
  return succeeded(outcome).data;
}
