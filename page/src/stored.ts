// What the browser keeps between visits. Where storage is forbidden, it lasts for this visit.

import { effect, type Signal, signal } from "@preact/signals";

export function stored(name: string): Signal<string> {
  const key = `xclaw.${name}`;
  const value = signal(attempt(() => localStorage.getItem(key)) ?? "");
  effect(() => {
    const text = value.value;
    attempt(() => (text ? localStorage.setItem(key, text) : localStorage.removeItem(key)));
  });
  return value;
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
