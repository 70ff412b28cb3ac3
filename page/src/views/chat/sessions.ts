// The list of conversations, kept fresh so that scheduled results show up in every view.

import { computed, effect, signal } from "@preact/signals";
import { api, messageOf, OWNER, path, token } from "../../api/client";

const SESSIONS_A_PAGE = 100;
const REFRESH_MS = 20_000;

export interface Session {
  id: number;
  title: string | null;
  pinned: boolean;
  unread: boolean;
  updated_at: string;
}

export const sessions = signal<Session[] | undefined>(undefined);
export const sessionsError = signal<string | undefined>(undefined);
export const anyUnread = computed(() => sessions.value?.some((it) => it.unread) ?? false);
export const sessionLimit = signal(SESSIONS_A_PAGE);

export function titleOf(session: Session | undefined): string {
  return session?.title ?? "新对话";
}

export function findSessions(q: string, signal?: AbortSignal): Promise<Session[]> {
  const query = { ...OWNER, q, limit: sessionLimit.peek() };
  return api("GET", "api/sessions", { query, signal });
}

let latestRound = 0;

export async function refreshSessions(): Promise<void> {
  const round = ++latestRound;
  try {
    const found = await findSessions("");
    if (round !== latestRound) return;
    sessions.value = found;
    sessionsError.value = undefined;
  } catch (error) {
    if (round === latestRound) sessionsError.value = messageOf(error);
  }
}

/** Refreshes the list while the page is visible, until the returned function is called. */
export function watchSessions(): () => void {
  const look = (): void => {
    if (!document.hidden) void refreshSessions();
  };
  const timer = setInterval(look, REFRESH_MS);
  document.addEventListener("visibilitychange", look);
  const stop = effect(() => {
    token.value;
    sessionLimit.value;
    queueMicrotask(refreshSessions);
  });
  return () => {
    clearInterval(timer);
    document.removeEventListener("visibilitychange", look);
    stop();
  };
}

/** Lengthens the list by a page, unless it is whole or a longer one is on its way. */
export function listMoreSessions(): void {
  if ((sessions.peek()?.length ?? 0) >= sessionLimit.peek()) sessionLimit.value += SESSIONS_A_PAGE;
}

export async function createSession(): Promise<Session> {
  const session = await api<Session>("POST", "api/sessions", { body: {} });
  sessions.value = [session, ...(sessions.value ?? [])];
  return session;
}

export async function changeSession(id: number, change: Partial<Session>): Promise<void> {
  await api("PATCH", path`api/sessions/${id}`, { body: change });
  await refreshSessions();
}
