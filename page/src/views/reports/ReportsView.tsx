import type { JSX } from "preact";
import { Page } from "../../ui/Page";

export function ReportsView(): JSX.Element {
  return <Page title="报告">{null}</Page>;
}
