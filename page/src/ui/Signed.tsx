import type { JSX } from "preact";
import { decimal, type Figure } from "../format";

interface Props {
  value: Figure;
  format?: (value: Figure) => string;
}

/** A gain or a loss: red for up and green for down, always with its sign. */
export function Signed({ value, format = decimal }: Props): JSX.Element {
  const text = format(value);
  if (!value || !/[1-9]/.test(text)) return <span class="figure">{text}</span>;
  return <span class={`figure ${value > 0 ? "up" : "down"}`}>{value > 0 ? `+${text}` : text}</span>;
}
