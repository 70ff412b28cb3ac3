import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { ApiError, api, path, send } from "../../api/client";
import { save } from "../../api/files";
import { useAction, useLoad } from "../../api/hooks";
import { MARKETS } from "../../markets";
import { href } from "../../shell/route";
import { Icon } from "../../ui/Icon";
import { Card, Page, Stat } from "../../ui/Page";
import { Signed } from "../../ui/Signed";
import { Loaded, Problem, Spinner } from "../../ui/States";
import { awaited, type Findings, figure, origin, type Report } from "./report";
import { StockEntry } from "./StockEntry";

type Whole = { report: Report; findings: Findings };

/** `null` while it is being made. */
async function load(id: string, signal: AbortSignal): Promise<Whole | null> {
  const to = path`api/investment/reports/${id}`;
  const ended = (): void => {
    if (awaited.value === id) awaited.value = "";
  };
  const response = await send("GET", to, { signal }).catch((error: unknown) => {
    const status = error instanceof ApiError && error.status;
    if (status === 404 || status === 424) ended();
    throw status === 404 ? new Error("没有这份报告。只保留最近的 50 份。") : error;
  });
  if (response.status === 202) return null;
  ended();
  return {
    report: await response.json(),
    findings: await api("GET", `${to}/findings`, { signal }),
  };
}

export function Reading({ id }: { id: string }): JSX.Element {
  const whole = useLoad((signal) => load(id, signal), id);
  const { run, busy, error } = useAction();
  const waiting = whole.value === null && !whole.busy && !whole.error;
  useEffect(() => {
    if (!waiting) return;
    const timer = setTimeout(whole.reload, 1500);
    return () => clearTimeout(timer);
  }, [waiting, whole.reload]);
  const title = whole.value?.report.title ?? "投资报告";
  const download = async (): Promise<void> => {
    const page = await send("GET", path`api/investment/reports/${id}/html`);
    save(`${title}.html`, await page.blob());
  };
  const actions = (
    <>
      <a href={href("reports")}>全部报告</a>
      {whole.value && (
        <button type="button" aria-busy={busy} onClick={() => run(download)}>
          <Icon name="download" />
          下载（含图表）
        </button>
      )}
    </>
  );
  return (
    <Page title={title} actions={actions}>
      <Problem text={error} />
      <Loaded from={whole}>
        {(value) =>
          value ? (
            <Contents {...value} />
          ) : (
            !whole.error && <Spinner text="正在生成，可能需要几分钟。离开这个页面也会继续。" />
          )
        }
      </Loaded>
    </Page>
  );
}

function Contents({ report, findings }: Whole): JSX.Element {
  const { profits, entries, failures, left_out, doubts } = findings;
  const omitted = [
    ...profits.flatMap((day) =>
      day.left_out.map((name) => `${name}：没有当日行情或此后有新记录，未计入盈亏`),
    ),
    ...failures.map(({ title, why }) => `${title}：${why}`),
    ...left_out.map((name) => `${name}：超出数量上限，未分析`),
    ...doubts,
  ];
  return (
    <>
      <Card title="概览" actions={<small>{origin(report)}</small>}>
        <p>{report.summary}</p>
        {profits.length > 0 && (
          <dl class="reports-profits">
            {profits.map(({ market, date, unfinished, totals, left_out }) => (
              <Stat
                key={market}
                label={`${MARKETS[market]}持仓 ${date} ${unfinished ? "盘中" : "当日"}盈亏`}
              >
                {totals.length === 0 && <span class="muted">无法计算</span>}
                {totals.map(({ profit, unit }) => (
                  <div key={unit}>
                    <Signed value={figure(profit)} /> <small>{unit}</small>
                  </div>
                ))}
                {totals.length > 0 && left_out.length > 0 && (
                  <span class="tag warning">不完整</span>
                )}
              </Stat>
            ))}
          </dl>
        )}
        {omitted.length > 0 && <p class="notice problem">{omitted.join("\n")}</p>}
      </Card>
      {entries.map((entry) => (
        <StockEntry key={entry.symbol} entry={entry} />
      ))}
      <small>
        {findings.has_model && "评级和建议来自模型；"}
        行情、盈亏和评分由程序计算。仅供参考，不构成投资建议。
      </small>
    </>
  );
}
