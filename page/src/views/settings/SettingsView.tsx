import type { JSX } from "preact";
import { Page } from "../../ui/Page";

export function SettingsView(): JSX.Element {
  return <Page title="设置">{null}</Page>;
}
