import type { JSX } from "preact";
import { Page } from "../../ui/Page";

export function MemoryView(): JSX.Element {
  return <Page title="记忆">{null}</Page>;
}
