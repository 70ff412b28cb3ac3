import type { JSX } from "preact";
import { Page } from "../../ui/Page";

export function PortfolioView(): JSX.Element {
  return <Page title="持仓">{null}</Page>;
}
