// What the browser keeps between visits. Where storage is forbidden, it lasts for this visit.

import { effect, type Signal, signal } from "@preact/signals";

let forgotten = false;

export function stored(name: string): Signal<string> {
  const key = `xclaw.${name}`;
  const value = signal(attempt(() => localStorage.getItem(key)) ?? "");
  effect(() => {
    const text = value.value;
    if (forgotten) return;
    attempt(() => (text ? localStorage.setItem(key, text) : localStorage.removeItem(key)));
  });
  return value;
}

/** Drops all but the theme and `kept`. */
export function forget(kept: Record<string, string>): void {
  stopStoring();
  attempt(() => {
    for (const storage of [localStorage, sessionStorage]) {
      for (const key of Object.keys(storage)) {
        if (key.startsWith("xclaw.") && key !== "xclaw.theme") storage.removeItem(key);
      }
    }
    for (const [name, text] of Object.entries(kept)) {
      if (text) localStorage.setItem(`xclaw.${name}`, text);
    }
  });
}

/** Stores nothing more until the page is loaded again. */
export function stopStoring(): void {
  forgotten = true;
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
