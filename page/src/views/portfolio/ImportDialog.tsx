import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { useAction } from "../../api/hooks";
import { type Outcome, succeeded } from "../../api/tools";
import { Dialog } from "../../ui/Dialog";
import { Field, Form } from "../../ui/Form";
import { Problem, Spinner } from "../../ui/States";
import { type Column, Table } from "../../ui/Table";
import type { Preview } from "./data";
import { AT_COST } from "./Positions";

async function upload(body: Blob, dry_run: boolean): Promise<Preview> {
  const options = { body, query: { dry_run } };
  return succeeded(await api<Outcome<Preview>>("POST", "api/investment/statements", options)).data;
}

interface Props {
  onClose: () => void;
  onDone: (news: string) => void;
}

export function ImportDialog({ onClose, onDone }: Props): JSX.Element {
  const [read, setRead] = useState<{ content: Blob; preview: Preview }>();
  const reading = useAction();
  const choose = (file: File | undefined): Promise<void> =>
    reading.run(async () => {
      setRead(undefined);
      if (!file) return;
      // A copy, so that what is imported is what was previewed even if the file changes.
      const content = new Blob([await file.arrayBuffer()]);
      setRead({ content, preview: await upload(content, true) });
    });
  const confirm = async (content: Blob): Promise<void> => {
    const { added, already_present } = await upload(content, false);
    onDone(`已导入：新增 ${added} 条，${already_present} 条账本里已有。`);
  };
  return (
    <Dialog title="导入交割单" wide onClose={onClose}>
      <Field
        label="交割单文件"
        hint="券商导出的 CSV、TXT 或 Excel。先预览，确认后才记账；重复导入不会重复记录。"
      >
        <input
          type="file"
          disabled={reading.busy}
          onChange={(event) => choose(event.currentTarget.files?.[0])}
        />
      </Field>
      {reading.busy && <Spinner text="正在读取…" />}
      <Problem text={reading.error} />
      {read && (
        <Form verb="确认导入" action={() => confirm(read.content)} onCancel={onClose}>
          <Understood preview={read.preview} />
        </Form>
      )}
    </Dialog>
  );
}

const LINES: Column<Preview["lines"][number]>[] = [
  { title: "证券", cell: (line) => `${line.name ?? ""} ${line.symbol}` },
  { title: "日期", cell: (line) => line.date },
  { title: "操作", cell: (line) => line.operation },
  { title: "内容", cell: (line) => line.figures },
  { title: "所在行", numeric: true, cell: (line) => line.row },
];

function Understood({ preview }: { preview: Preview }): JSX.Element {
  const { added, already_present, lines, line_count, passed_over, warnings, positions } = preview;
  return (
    <>
      <p class="notice" role="status">
        {preview.summary}将新增 {added} 条，{already_present} 条账本里已有。
      </p>
      {warnings.map((warning) => (
        <Problem key={warning} text={warning} />
      ))}
      <h3>
        识别出的记录
        {line_count > lines.length && `（共 ${line_count} 条，列出前 ${lines.length} 条）`}
      </h3>
      <div class="portfolio-scroll">
        <Table label="识别出的记录" columns={LINES} rows={lines} id={(_, index) => index} />
      </div>
      <h3>不会记入的行</h3>
      {passed_over.length === 0 && <p class="muted">没有。</p>}
      {passed_over.map(({ reason, count, rows }) => (
        <p key={reason}>
          {reason} {count} 条：第 {rows.join("、")} 行{count > rows.length && "等"}
        </p>
      ))}
      <h3>导入后的持仓</h3>
      {positions.length > 0 ? (
        <Table label="导入后的持仓" columns={AT_COST} rows={positions} id={(row) => row.symbol} />
      ) : (
        <p class="muted">没有持仓。</p>
      )}
    </>
  );
}
