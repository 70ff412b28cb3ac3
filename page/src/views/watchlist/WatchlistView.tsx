import "./watchlist.css";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useLoad } from "../../api/hooks";
import { runTool } from "../../api/tools";
import { percent, price } from "../../format";
import { href } from "../../shell/route";
import { Confirm, Dialog } from "../../ui/Dialog";
import { Field, Form } from "../../ui/Form";
import { IconButton } from "../../ui/Icon";
import { Page } from "../../ui/Page";
import { Signed } from "../../ui/Signed";
import { Empty, Loaded } from "../../ui/States";
import { type Column, Table } from "../../ui/Table";
import { Marks } from "./Marks";
import { loadWatchlist, origin, unit, type Watched } from "./market";
import { useRefresh } from "./refresh";
import { Search } from "./Search";
import { StockView } from "./StockView";

export function WatchlistView({ rest: [symbol] }: { rest: string[] }): JSX.Element {
  return symbol ? <StockView key={symbol} symbol={symbol} /> : <Watchlist />;
}

const title = (row: Watched): string => row.name ?? row.symbol;

const QUOTED: Column<Watched>[] = [
  {
    title: "名称",
    cell: (row) => (
      <div class="watchlist-name">
        <span class="row">
          <a href={href("watchlist", row.symbol)}>{title(row)}</a>
          <small>{row.symbol}</small>
          <Marks quote={row} />
        </span>
        {row.notes && <small class="lines">{row.notes}</small>}
      </div>
    ),
  },
  {
    title: "最新价",
    numeric: true,
    cell: (row) => (
      <>
        {price(row.price)} <small>{unit(row)}</small>
      </>
    ),
  },
  {
    title: "涨跌幅",
    numeric: true,
    cell: (it) => <Signed value={it.change_pct} format={percent} />,
  },
  { title: "时间与来源", numeric: true, cell: (row) => <small>{origin(row)}</small> },
];

function Watchlist(): JSX.Element {
  const list = useLoad(loadWatchlist);
  useRefresh(list);
  const [noting, setNoting] = useState<Watched>();
  const [removing, setRemoving] = useState<Watched>();
  const manage = (args: object): Promise<void> =>
    runTool("watchlist_manage", args).then(list.reload);
  const actions: Column<Watched> = {
    title: "操作",
    numeric: true,
    cell: (row) => (
      <>
        <IconButton icon="edit" label={`备注 ${title(row)}`} onClick={() => setNoting(row)} />
        <IconButton icon="trash" label={`移除 ${title(row)}`} onClick={() => setRemoving(row)} />
      </>
    ),
  };
  return (
    <Page title="自选" actions={<IconButton icon="refresh" label="刷新" onClick={list.reload} />}>
      <Search watched={list.value ?? []} onChange={list.reload} />
      <Loaded from={list}>
        {(rows) => (
          <div class="card watchlist-list">
            {rows.length === 0 ? (
              <Empty title="还没有自选股">在上面搜索 A 股、港股、美股、ETF 或指数。</Empty>
            ) : (
              <Table
                label="自选股"
                columns={[...QUOTED, actions]}
                rows={rows}
                id={(it) => it.symbol}
              />
            )}
          </div>
        )}
      </Loaded>
      {noting && (
        <Dialog title={`备注 ${title(noting)}`} onClose={() => setNoting(undefined)}>
          <Form
            verb="保存"
            action={async ({ notes }) => {
              if (!notes) throw new Error("备注不能为空。要去掉备注，请移除后重新添加。");
              await manage({ action: "add", symbol: noting.symbol, notes });
              setNoting(undefined);
            }}
          >
            <Field label="备注">
              <textarea name="notes" rows={3} maxLength={1000} defaultValue={noting.notes ?? ""} />
            </Field>
          </Form>
        </Dialog>
      )}
      {removing && (
        <Confirm
          title="移除自选"
          verb="移除"
          action={() => manage({ action: "remove", symbol: removing.symbol })}
          onClose={() => setRemoving(undefined)}
        >
          <p>
            从自选中移除 {title(removing)}？{removing.notes && "备注会一并删除。"}
          </p>
        </Confirm>
      )}
    </Page>
  );
}
