import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../../api/hooks";
import { href } from "../../shell/route";
import { Problem } from "../../ui/States";
import { type Listing, search } from "./market";
import { WatchButton } from "./WatchButton";

export function Search(props: { watched: Listing[]; onChange: () => void }): JSX.Element {
  const [text, setText] = useState("");
  const [found, setFound] = useState<Listing[]>([]);
  const { run, busy, error } = useAction();
  const submit = (event: Event): void => {
    event.preventDefault();
    void run(async () => {
      setFound([]);
      if (text.trim()) setFound(await search(text));
    });
  };
  return (
    <section class="card" aria-label="搜索">
      <form class="row watchlist-search" onSubmit={submit}>
        <input
          type="search"
          aria-label="代码、名称或拼音缩写"
          placeholder="代码、名称或拼音，如 gzmt"
          value={text}
          onInput={({ currentTarget: { value } }) => {
            setText(value);
            if (!value) setFound([]);
          }}
        />
        <button type="submit" class="primary" aria-busy={busy}>
          搜索
        </button>
      </form>
      <Problem text={error} />
      {found.length > 0 && (
        <ul class="watchlist-found" aria-label="搜索结果">
          {found.map(({ symbol, name }) => (
            <li key={symbol} class="heading">
              <a href={href("watchlist", symbol)}>
                {name} <small>{symbol}</small>
              </a>
              <WatchButton symbol={symbol} {...props} />
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
