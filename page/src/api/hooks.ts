// Loading and changing things from a component.

import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "./client";

export interface Loading<T> {
  /** Kept during a reload, and when one fails. */
  value: T | undefined;
  error: string | undefined;
  busy: boolean;
  reload: () => void;
}

/** Loads now and whenever `key` changes. What was loaded for one key is never shown for another. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, key = ""): Loading<T> {
  const [state, setState] = useState<{ key: string; round: number; value?: T; error?: string }>();
  const [round, setRound] = useState(0);
  const latest = useRef(load);
  latest.current = load;
  useEffect(() => {
    const control = new AbortController();
    const settle = (outcome: { value: T } | { error: string }): void => {
      if (control.signal.aborted) return;
      setState((old) => ({
        key,
        round,
        value: old?.key === key ? old.value : undefined,
        ...outcome,
      }));
    };
    latest.current(control.signal).then(
      (value) => settle({ value }),
      (error: unknown) => settle({ error: messageOf(error) }),
    );
    return () => control.abort();
  }, [key, round]);
  const current = state?.key === key ? state : undefined;
  const busy = current?.round !== round;
  const reload = useCallback(() => setRound((count) => count + 1), []);
  return { value: current?.value, error: busy ? undefined : current?.error, busy, reload };
}

export interface Action {
  /** Ignored while an earlier run is under way, so a double click does a thing once. */
  run: (work: () => Promise<unknown>) => Promise<void>;
  busy: boolean;
  error: string | undefined;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const running = useRef(false);
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: messageOf(error) });
    } finally {
      running.current = false;
    }
  };
  return { run, busy: state.busy, error: state.error };
}
