import type { JSX } from "preact";
import { moment } from "../../format";
import { Dialog } from "../../ui/Dialog";
import { RUN_STATES, type Run, type Task } from "./task";
import { inWords } from "./timing";

export function RunLine({ run }: { run: Run }): JSX.Element {
  const fine = ["running", "delivered", "silent"].includes(run.state);
  return (
    <div>
      <span class="figure">{moment(run.due)}</span>{" "}
      <span class={fine ? "tag" : "tag warning"}>
        {run.manual ? "手动，" : run.late && "补跑，"}
        {RUN_STATES[run.state]}
      </span>
    </div>
  );
}

export function TaskDetail({ task, onClose }: { task: Task; onClose: () => void }): JSX.Element {
  return (
    <Dialog title={task.description} onClose={onClose}>
      <p class="lines">{task.prompt}</p>
      <h3>运行时间</h3>
      <div>
        {inWords(task)}
        {task.next_runs.map((time) => (
          <p key={time} class="figure muted">
            {moment(time)}
          </p>
        ))}
      </div>
      <h3>最近的运行</h3>
      <div>
        {task.runs.length === 0 && <p class="muted">还没有运行过。</p>}
        {task.runs.map((run) => (
          <RunLine key={run.due} run={run} />
        ))}
      </div>
    </Dialog>
  );
}
