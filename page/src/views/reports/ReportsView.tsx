import "./reports.css";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api, OWNER } from "../../api/client";
import { useLoad } from "../../api/hooks";
import { href } from "../../shell/route";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { NewReport } from "./NewReport";
import { Reading } from "./Reading";
import { awaited, origin, type Report } from "./report";
import { TrackRecord } from "./TrackRecord";

const AT_FIRST = 5;

export function ReportsView({ rest: [id] }: { rest: string[] }): JSX.Element {
  return id ? <Reading id={id} /> : <Overview />;
}

function Overview(): JSX.Element {
  const reports = useLoad((signal) =>
    api<Report[]>("GET", "api/investment/reports", { query: { ...OWNER, limit: 50 }, signal }),
  );
  const [asking, setAsking] = useState(false);
  const [all, setAll] = useState(false);
  const row = (report: Report): JSX.Element => (
    <li key={report.id}>
      <div class="heading">
        <a href={href("reports", report.id)}>{report.title}</a>
        <small>{origin(report)}</small>
      </div>
      <p class="muted">{report.summary}</p>
    </li>
  );
  const ask = (
    <button type="button" class="primary" onClick={() => setAsking(true)}>
      生成报告
    </button>
  );
  return (
    <Page title="报告">
      <Card title="投资报告" actions={ask}>
        <Loaded from={reports}>
          {(list) => (
            <>
              {awaited.value && list.every(({ id }) => String(id) !== awaited.value) && (
                <p class="notice">
                  有一份报告已开始生成。<a href={href("reports", awaited.value)}>查看进度</a>
                </p>
              )}
              {list.length > 0 ? (
                <ul class="reports-list">{(all ? list : list.slice(0, AT_FIRST)).map(row)}</ul>
              ) : (
                <Empty title="还没有报告">报告逐只分析你的持仓和自选股，评级有变的排在前面。</Empty>
              )}
              {!all && list.length > AT_FIRST && (
                <button type="button" onClick={() => setAll(true)}>
                  显示全部 {list.length} 份
                </button>
              )}
            </>
          )}
        </Loaded>
      </Card>
      <TrackRecord />
      {asking && <NewReport onClose={() => setAsking(false)} />}
    </Page>
  );
}
