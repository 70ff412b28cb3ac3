// Who is using the page. When that changes, everything of the one before is dropped.

import { signal } from "@preact/signals";
import { ApiError, api, messageOf, token, tokenRefused } from "../api/client";
import type { Loading } from "../api/hooks";
import { forget, stopStoring, stored } from "../stored";

export interface Provider {
  name: string;
  default_model: string;
  key_page: string | null;
  serves_mainland_china: boolean;
}

export interface Me {
  id: string;
  administrator: boolean;
  model_configured: boolean;
  /** Empty where the model cannot be chosen from the page. */
  providers: Provider[];
}

const holder = stored("holder");

export const me = signal<Loading<Me>>({ value: undefined, error: undefined, busy: true, reload });
/** A token from a link, which waits for the user's consent. */
export const offeredToken = signal("");

export async function reload(): Promise<void> {
  const shown = token.value;
  try {
    const who = await api<Me>("GET", "api/me");
    if (token.value === shown) admit(who, shown);
    else await reload();
  } catch (error) {
    me.value = { ...me.value, error: messageOf(error), busy: false };
  }
}

/** Keeps `given` only if the server takes it. */
export async function signIn(given: string): Promise<void> {
  const wrong = new Error("令牌不正确，请检查后重试。");
  if (!/^[ -~]+$/.test(given)) throw wrong;
  const who = await api<Me>("GET", "api/me", { token: given }).catch((error: unknown) => {
    throw error instanceof ApiError && error.status === 401 ? wrong : error;
  });
  // A server that needs no token serves a wrong one as it serves none.
  if (!who.administrator && !tokenRefused.value && who.id === me.value.value?.id) throw wrong;
  admit(who, given);
}

export function signOut(): void {
  startOver({});
}

function admit(who: Me, given: string): void {
  if (holder.value && holder.value !== who.id) {
    startOver({ token: given, holder: who.id });
    return;
  }
  holder.value = who.id;
  token.value = given;
  tokenRefused.value = false;
  me.value = { value: who, error: undefined, busy: false, reload };
}

/** Only a new load is sure to empty every view, and to drop the requests that wait. */
function startOver(kept: Record<string, string>): void {
  forget(kept);
  history.replaceState(null, "", location.pathname);
  location.reload();
}

/** Takes the token out of the link that `xclaw start` prints. */
async function takeLink(): Promise<void> {
  const given = /^#token=([\w.~-]+)$/.exec(location.hash)?.[1];
  if (!given) return;
  location.replace("#/");
  if (given === token.value) return;
  // Anyone can write such a link, to have holdings typed into an account of their own.
  const isLocal = /^(localhost|127\.0\.0\.1|\[::1\])$/.test(location.hostname);
  const who =
    isLocal && !token.value
      ? await api<Me>("GET", "api/me", { token: given }).catch(() => undefined)
      : undefined;
  if (who?.administrator) admit(who, given);
  else offeredToken.value = given;
}

export function identify(): void {
  void takeLink().then(reload);
  addEventListener("hashchange", takeLink);
  addEventListener("storage", ({ key, oldValue, newValue }) => {
    if (key === "xclaw.holder" && oldValue) {
      stopStoring();
      location.reload();
    } else if (key === "xclaw.token" && newValue) {
      signIn(newValue).catch(reload);
    }
  });
}
