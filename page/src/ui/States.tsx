// The loading, empty and error states that every view has.

import type { ComponentChildren, JSX } from "preact";
import type { Loading } from "../api/hooks";

interface LoadedProps<T> {
  from: Loading<T>;
  children: (value: T) => ComponentChildren;
}

export function Loaded<T>({ from, children }: LoadedProps<T>): JSX.Element {
  return (
    <>
      <Problem text={from.error} retry={from.reload} />
      {from.value === undefined ? from.busy && <Spinner /> : children(from.value)}
    </>
  );
}

export function Spinner({ text = "加载中…" }: { text?: string }): JSX.Element {
  return (
    <p class="state" role="status">
      <span class="spinner" />
      {text}
    </p>
  );
}

export function Empty(props: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="state empty">
      <strong>{props.title}</strong>
      {props.children}
    </div>
  );
}

export function Problem(props: {
  text: string | undefined;
  retry?: () => void;
}): JSX.Element | null {
  if (!props.text) return null;
  return (
    <div class="notice problem" role="alert">
      <span>{props.text}</span>
      {props.retry && (
        <button type="button" onClick={props.retry}>
          重试
        </button>
      )}
    </div>
  );
}
