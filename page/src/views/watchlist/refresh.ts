import { useEffect } from "preact/hooks";
import type { Loading } from "../../api/hooks";

const EVERY_MS = 30_000;

/** Keeps quotes fresh while someone can see them. */
export function useRefresh({ reload, busy }: Loading<unknown>): void {
  useEffect(() => {
    if (busy) return;
    const refresh = (): void => {
      if (!document.hidden) reload();
    };
    const timer = setInterval(refresh, EVERY_MS);
    document.addEventListener("visibilitychange", refresh);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [reload, busy]);
}
