import type { JSX } from "preact";
import { useAction } from "../../api/hooks";
import { runTool } from "../../api/tools";
import { Icon } from "../../ui/Icon";
import { Problem } from "../../ui/States";
import type { Listing } from "./market";

interface Props {
  symbol: string;
  watched: Listing[];
  onChange: () => void;
}

export function WatchButton({ symbol, watched, onChange }: Props): JSX.Element {
  const { run, busy, error } = useAction();
  if (watched.some((it) => it.symbol === symbol)) return <span class="tag accent">已在自选</span>;
  const add = (): Promise<void> =>
    run(() => runTool("watchlist_manage", { action: "add", symbol }).then(onChange));
  return (
    <>
      <button type="button" class="small" aria-busy={busy} onClick={add}>
        <Icon name="plus" />
        加自选
      </button>
      <Problem text={error} />
    </>
  );
}
