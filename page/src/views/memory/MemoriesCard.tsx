import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api, path } from "../../api/client";
import { useLoad } from "../../api/hooks";
import { moment } from "../../format";
import { Confirm } from "../../ui/Dialog";
import { IconButton } from "../../ui/Icon";
import { Card } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { loadBook, type Memory } from "./api";
import { MemoryDialog } from "./MemoryDialog";

const AT_A_TIME = 50;

export function MemoriesCard(): JSX.Element {
  const [query, setQuery] = useState("");
  const [shown, setShown] = useState(AT_A_TIME);
  const [open, setOpen] = useState<{ memory?: Memory; forget?: boolean }>();
  const book = useLoad(async (signal) => {
    // A key that follows within this time aborts the request before it is sent.
    if (query) await new Promise((resolve) => setTimeout(resolve, 250));
    return loadBook(query, signal);
  }, query);
  const close = (): void => {
    setOpen(undefined);
    book.reload();
  };
  const row = (memory: Memory): JSX.Element => (
    <li key={memory.id}>
      <div>
        <p class={memory.superseded_by ? "lines muted" : "lines"}>{memory.content}</p>
        <div class="row">
          <small>{moment(memory.updated_at)}</small>
          {memory.category && <span class="tag accent">{memory.category}</span>}
          {memory.superseded_by && <span class="tag">已被新的说法取代</span>}
        </div>
      </div>
      <IconButton icon="edit" label="修改" onClick={() => setOpen({ memory })} />
      <IconButton icon="trash" label="删除" onClick={() => setOpen({ memory, forget: true })} />
    </li>
  );
  const add = (
    <button type="button" class="primary" onClick={() => setOpen({})}>
      添加记忆
    </button>
  );
  return (
    <Card title="记住的事" actions={add}>
      <input
        type="search"
        aria-label="搜索记忆"
        placeholder="搜索记忆"
        onInput={(event) => setQuery(event.currentTarget.value.trim())}
      />
      <Loaded from={book}>
        {({ memories }) => (
          <>
            {memories.length > 0 ? (
              <ul class="memory-list">{memories.slice(0, shown).map(row)}</ul>
            ) : query ? (
              <Empty title="没有找到相关记忆">查找按字面匹配，可以换个说法再试。</Empty>
            ) : (
              <Empty title="还没有记忆">在对话里说“记住：单只股票不超过两成仓位”试试。</Empty>
            )}
            {memories.length > shown && (
              <button type="button" onClick={() => setShown(shown + AT_A_TIME)}>
                显示更多（还有 {memories.length - shown} 条）
              </button>
            )}
          </>
        )}
      </Loaded>
      {open?.memory && open.forget ? (
        <Forget memory={open.memory} onClose={close} />
      ) : (
        open && <MemoryDialog memory={open.memory} onClose={close} />
      )}
    </Card>
  );
}

function Forget({ memory, onClose }: { memory: Memory; onClose: () => void }): JSX.Element {
  const { id, revision, content } = memory;
  const forget = (): Promise<unknown> =>
    api("DELETE", path`api/memory/${id}`, { query: { revision } });
  return (
    <Confirm title="删除这条记忆？" verb="删除" action={forget} onClose={onClose}>
      <p class="lines">{content}</p>
      <small>被它取代的较早说法会一并删除。</small>
    </Confirm>
  );
}
