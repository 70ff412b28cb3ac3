import type { JSX } from "preact";
import { Page } from "../../ui/Page";

export function ChatView(): JSX.Element {
  return <Page title="对话">{null}</Page>;
}
