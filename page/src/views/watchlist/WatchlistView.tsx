import type { JSX } from "preact";
import { Page } from "../../ui/Page";

export function WatchlistView(): JSX.Element {
  return <Page title="自选">{null}</Page>;
}
