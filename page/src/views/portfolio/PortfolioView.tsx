import "./portfolio.css";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { fetchFile, save } from "../../api/files";
import { useAction, useLoad } from "../../api/hooks";
import { runTool } from "../../api/tools";
import { Icon, IconButton } from "../../ui/Icon";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded, Problem } from "../../ui/States";
import { Allocation } from "./Allocation";
import { TOOL, type Valuation } from "./data";
import { EntryDialog } from "./EntryDialog";
import { ImportDialog } from "./ImportDialog";
import { Ledger } from "./Ledger";
import { Closed, Positions } from "./Positions";
import { Totals } from "./Totals";

async function exportLedger(): Promise<void> {
  const { attachments = [] } = await runTool(TOOL, { action: "export" });
  for (const file of attachments) save(file.name, await fetchFile(file.id));
}

export function PortfolioView(): JSX.Element {
  const [dialog, setDialog] = useState<"entry" | "import">();
  const [{ changes, news }, setLatest] = useState({ changes: 0, news: "" });
  const [refreshes, setRefreshes] = useState(0);
  const valuation = useLoad(
    async (signal) => (await runTool<Valuation>(TOOL, { action: "pnl" }, signal)).data,
    String(changes),
  );
  const exporting = useAction();
  const changed = (words: string): void => {
    setDialog(undefined);
    setLatest((latest) => ({ changes: latest.changes + 1, news: words }));
  };
  const refresh = (): void => {
    valuation.reload();
    setRefreshes(refreshes + 1);
  };
  const dialogProps = { onClose: () => setDialog(undefined), onDone: changed };
  const actions = (
    <>
      <IconButton icon="refresh" label="刷新" onClick={refresh} />
      <IconButton icon="download" label="导出账本" onClick={() => exporting.run(exportLedger)} />
      <button type="button" onClick={() => setDialog("import")}>
        导入交割单
      </button>
      <button type="button" class="primary" onClick={() => setDialog("entry")}>
        <Icon name="plus" />
        记一笔
      </button>
    </>
  );
  return (
    <Page title="持仓" actions={actions}>
      {news && (
        <p class="notice" role="status">
          {news}
        </p>
      )}
      <Problem text={exporting.error} />
      <Loaded from={valuation}>{(all) => <Overview all={all} />}</Loaded>
      <Ledger key={changes + refreshes} onUndone={changed} />
      {dialog === "entry" && <EntryDialog {...dialogProps} />}
      {dialog === "import" && <ImportDialog {...dialogProps} />}
    </Page>
  );
}

function Overview({ all }: { all: Valuation }): JSX.Element {
  const day = all.day_pnl_is_today ? "今日盈亏" : "最近交易日盈亏";
  return (
    <>
      {all.subtotals.length > 0 && (
        <div class="portfolio-top">
          <Totals all={all} day={day} />
          <Allocation all={all} />
        </div>
      )}
      <Card title="持仓明细">
        {all.positions.length > 0 ? (
          <Positions rows={all.positions} day={day} />
        ) : (
          <Empty title="还没有持仓">记一笔交易，或导入券商的交割单。这里只记账，不会下单。</Empty>
        )}
      </Card>
      {all.closed.length > 0 && (
        <Card title="已清仓">
          <Closed rows={all.closed} />
        </Card>
      )}
    </>
  );
}
