import type { ComponentChildren, JSX } from "preact";
import { useAction } from "../api/hooks";
import { Problem } from "./States";

/** The trimmed text of each field that was filled in, by its name. */
export type Values = Record<string, string | undefined>;

interface Props {
  verb: string;
  danger?: boolean;
  action: (values: Values, form: HTMLFormElement) => Promise<unknown>;
  onCancel?: () => void;
  children: ComponentChildren;
}

/** A failure is shown in place, and keeps what was typed. */
export function Form({ verb, danger, action, onCancel, children }: Props): JSX.Element {
  const { run, busy, error } = useAction();
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    const filled = [...new FormData(form)].flatMap(([name, value]) =>
      typeof value === "string" && value.trim() ? [[name, value.trim()]] : [],
    );
    void run(() => action(Object.fromEntries(filled), form));
  };
  return (
    <form class="stack" onSubmit={submit}>
      {children}
      <Problem text={error} />
      <div class="row end">
        {onCancel && (
          <button type="button" onClick={onCancel}>
            取消
          </button>
        )}
        <button type="submit" class={danger ? "danger" : "primary"} aria-busy={busy}>
          {verb}
        </button>
      </div>
    </form>
  );
}

export function Field(props: {
  label: string;
  hint?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class="field">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child */}
      <label>
        <span>{props.label}</span>
        {props.children}
      </label>
      {props.hint && <small>{props.hint}</small>}
    </div>
  );
}
