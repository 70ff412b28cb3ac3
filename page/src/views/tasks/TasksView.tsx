import type { JSX } from "preact";
import { Page } from "../../ui/Page";

export function TasksView(): JSX.Element {
  return <Page title="任务">{null}</Page>;
}
