import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useAction, useLoad } from "../../api/hooks";
import { moment, UNKNOWN } from "../../format";
import { Confirm } from "../../ui/Dialog";
import { Card } from "../../ui/Page";
import { Empty, Loaded, Problem } from "../../ui/States";
import { type Column, Table } from "../../ui/Table";
import { NewTask } from "./NewTask";
import { destination, type Target } from "./TargetsCard";
import { RunLine, TaskDetail } from "./TaskDetail";
import { cancelTask, isOpen, KINDS, loadTasks, STATUSES, steerTask, type Task } from "./task";
import { inWords } from "./timing";

export function TasksCard({ targets }: { targets: Target[] }): JSX.Element {
  const tasks = useLoad(loadTasks);
  const [adding, setAdding] = useState(false);
  const [shown, setShown] = useState<Task>();
  const [cancelling, setCancelling] = useState<Task>();
  /** A task as it was when it was told to run, until that run shows. */
  const [queued, setQueued] = useState<Task>();
  const action = useAction();
  const all = tasks.value ?? [];
  const isQueued = (task: Task): boolean =>
    task.id === queued?.id && task.runs[0]?.due === queued.runs[0]?.due;
  const active = all.some((task) => isQueued(task) || task.runs[0]?.state === "running");
  useEffect(() => {
    if (tasks.busy || tasks.error) return;
    const timer = setTimeout(tasks.reload, active ? 1500 : 30_000);
    return () => clearTimeout(timer);
  }, [active, tasks.busy, tasks.error, tasks.reload]);

  const steer = (task: Task, verb: "pause" | "resume" | "run", word: string): JSX.Element => (
    <button
      type="button"
      class="small"
      disabled={verb === "run" && (isQueued(task) || task.runs[0]?.state === "running")}
      onClick={() =>
        action.run(async () => {
          await steerTask(task, verb).finally(tasks.reload);
          if (verb === "run") setQueued(task);
        })
      }
    >
      {word}
    </button>
  );
  const columns: Column<Task>[] = [
    {
      title: "任务",
      cell: (task) => (
        <>
          <button type="button" class="tasks-name" onClick={() => setShown(task)}>
            {task.description}
          </button>{" "}
          <span class="tag">{KINDS[task.kind]}</span>
          <small class="tasks-below">
            {inWords(task)} · 发到{destination(task.target)}
          </small>
        </>
      ),
    },
    {
      title: "下次运行",
      cell: (task) =>
        task.status === "active" ? (
          moment(task.next_run_at)
        ) : (
          <span class={isOpen(task) ? "tag warning" : "tag"}>{STATUSES[task.status]}</span>
        ),
    },
    {
      title: "最近一次",
      cell: (task) =>
        isQueued(task) ? "已排队…" : task.runs[0] ? <RunLine run={task.runs[0]} /> : UNKNOWN,
    },
  ];
  const actions: Column<Task> = {
    title: "操作",
    numeric: true,
    cell: (task) => (
      <div class="tasks-actions">
        {steer(task, "run", "立即运行")}
        {task.status === "paused" ? steer(task, "resume", "恢复") : steer(task, "pause", "暂停")}
        <button type="button" class="small" onClick={() => setCancelling(task)}>
          取消任务
        </button>
      </div>
    ),
  };
  const close = (): void => {
    setAdding(false);
    setCancelling(undefined);
    tasks.reload();
  };
  const [open, ended] = [all.filter(isOpen), all.filter((task) => !isOpen(task))];
  const add = tasks.value && (
    <button type="button" class="primary" onClick={() => setAdding(true)}>
      新建任务
    </button>
  );
  return (
    <Card title="定时任务" actions={add}>
      <Problem text={action.error} />
      <Loaded from={tasks}>
        {() =>
          open.length > 0 ? (
            <Table label="未结束的任务" columns={[...columns, actions]} rows={open} id={idOf} />
          ) : (
            <Empty title="还没有定时任务">也可以在对话里说“每个交易日收盘后总结我的持仓”。</Empty>
          )
        }
      </Loaded>
      {ended.length > 0 && (
        <details>
          <summary class="muted">最近结束的任务（{ended.length}）</summary>
          <Table label="已结束的任务" columns={columns} rows={ended} id={idOf} />
        </details>
      )}
      {adding && <NewTask targets={targets} onClose={close} />}
      {shown && <TaskDetail task={shown} onClose={() => setShown(undefined)} />}
      {cancelling && (
        <Confirm
          title="取消这个任务？"
          verb="取消任务"
          action={() => cancelTask(cancelling)}
          onClose={close}
        >
          <p class="lines">“{cancelling.description}”将不再运行，也不能恢复。</p>
        </Confirm>
      )}
    </Card>
  );
}

function idOf(task: Task): number {
  return task.id;
}
