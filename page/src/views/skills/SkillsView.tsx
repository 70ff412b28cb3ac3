import type { JSX } from "preact";
import { Page } from "../../ui/Page";

export function SkillsView(): JSX.Element {
  return <Page title="技能">{null}</Page>;
}
