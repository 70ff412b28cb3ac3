// The address after `#`, as in `#/stock/600519.SH`.

import { signal } from "@preact/signals";

function read(): string[] {
  try {
    return location.hash.split("/").slice(1).filter(Boolean).map(decodeURIComponent);
  } catch {
    return [];
  }
}

export const route = signal(read());
addEventListener("hashchange", () => {
  route.value = read();
});

export function href(...segments: (string | number)[]): string {
  return `#/${segments.map(encodeURIComponent).join("/")}`;
}
