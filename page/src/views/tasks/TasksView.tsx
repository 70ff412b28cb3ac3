import "./tasks.css";
import type { JSX } from "preact";
import { useLoad } from "../../api/hooks";
import { Page } from "../../ui/Page";
import { AlertsCard } from "./AlertsCard";
import { BriefsCard } from "./BriefsCard";
import { listing } from "./listing";
import { type Target, TargetsCard } from "./TargetsCard";
import { TasksCard } from "./TasksCard";

export function TasksView(): JSX.Element {
  const list = useLoad((signal) => listing<{ targets: Target[] }>("api/push-targets", signal));
  const targets = list.value?.targets ?? [];
  return (
    <Page title="任务">
      <div class="tasks-cards">
        <TasksCard targets={targets} />
        <AlertsCard targets={targets} />
        <BriefsCard targets={targets} />
        <TargetsCard list={list} />
      </div>
    </Page>
  );
}
