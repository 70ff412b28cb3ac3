import type { JSX } from "preact";
import { Page } from "../../ui/Page";

export function UsageView(): JSX.Element {
  return <Page title="用量">{null}</Page>;
}
