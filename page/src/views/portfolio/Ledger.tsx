import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { useLoad } from "../../api/hooks";
import { newKey, type Outcome, runToolOnce, succeeded } from "../../api/tools";
import { count, decimal, price } from "../../format";
import { Confirm } from "../../ui/Dialog";
import { Card } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { type Column, Table } from "../../ui/Table";
import { type Entry, TOOL } from "./data";

interface Listing {
  entries: Entry[];
  next_page: number | null;
}

async function list(page: number, signal: AbortSignal): Promise<Listing> {
  const options = { query: { page }, signal };
  return succeeded(await api<Outcome<Listing>>("GET", "api/investment/ledger", options)).data;
}

function Subject({ entry }: { entry: Entry }): JSX.Element {
  const hasFigures = entry.symbol && (entry.shares ?? entry.amount) != null;
  return (
    <>
      {hasFigures ? `${entry.operation} ${entry.name ?? ""} ${entry.symbol}` : entry.text}
      <small class="portfolio-line">
        {entry.date} · {entry.origin} · 批次 {entry.batch}
      </small>
    </>
  );
}

export function Ledger({ onUndone }: { onUndone: (news: string) => void }): JSX.Element {
  const [page, setPage] = useState(1);
  const [undoing, setUndoing] = useState<{ entry: Entry; key: string }>();
  const listing = useLoad((signal) => list(page, signal), String(page));
  const columns: Column<Entry>[] = [
    { title: "记录", cell: (entry) => <Subject entry={entry} /> },
    { title: "数量", numeric: true, cell: (entry) => count(entry.shares) },
    { title: "价格", numeric: true, cell: (entry) => price(entry.price) },
    { title: "金额", numeric: true, cell: (entry) => decimal(entry.amount) },
    { title: "费用", numeric: true, cell: (entry) => decimal(entry.fee) },
    {
      title: "操作",
      numeric: true,
      cell: (entry) => (
        <button type="button" class="small" onClick={() => setUndoing({ entry, key: newKey() })}>
          撤销
        </button>
      ),
    },
  ];
  const next = listing.value?.next_page;
  const paging = (page > 1 || next) && (
    <>
      <button type="button" class="small" disabled={page === 1} onClick={() => setPage(page - 1)}>
        较新
      </button>
      <button type="button" class="small" disabled={!next} onClick={() => setPage(page + 1)}>
        较早
      </button>
    </>
  );
  return (
    <Card title="交易记录" actions={paging}>
      <Loaded from={listing}>
        {({ entries }) =>
          entries.length > 0 ? (
            <Table label="交易记录" columns={columns} rows={entries} id={(_, index) => index} />
          ) : (
            <Empty title="还没有记录" />
          )
        }
      </Loaded>
      {undoing && (
        <Confirm
          title={`撤销批次 ${undoing.entry.batch}`}
          verb="确认撤销"
          onClose={() => setUndoing(undefined)}
          action={async () => {
            const undo = { action: "undo", batch: undoing.entry.batch };
            onUndone((await runToolOnce(undoing.key, TOOL, undo)).text);
          }}
        >
          <p>{undoing.entry.text}</p>
          <p class="muted">同一批次的记录会一起撤销；一次导入的全部记录是一个批次。</p>
        </Confirm>
      )}
    </Card>
  );
}
