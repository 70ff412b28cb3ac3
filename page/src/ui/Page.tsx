import type { ComponentChildren, JSX } from "preact";

interface Props {
  title: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** A view that scrolls under a heading. */
export function Page({ title, actions, children }: Props): JSX.Element {
  return (
    <div class="page">
      <header class="heading">
        <h1>{title}</h1>
        <div class="row">{actions}</div>
      </header>
      {children}
    </div>
  );
}

export function Card({ title, actions, children }: Props): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header class="heading">
        <h2>{title}</h2>
        <div class="row">{actions}</div>
      </header>
      {children}
    </section>
  );
}

export function Stat(props: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="stat">
      <dt>{props.label}</dt>
      <dd>{props.children}</dd>
    </div>
  );
}
