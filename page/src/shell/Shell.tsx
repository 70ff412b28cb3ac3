import "./shell.css";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { Page } from "../ui/Page";
import { Problem } from "../ui/States";
import { Navigation } from "./Navigation";
import { route } from "./route";
import { SetupPrompt } from "./SetupPrompt";
import { TokenPrompt } from "./TokenPrompt";
import { VIEWS } from "./views";

export function Shell(): JSX.Element {
  const [name, ...rest] = route.value;
  const view = VIEWS.find((candidate) => candidate.name === name) ?? VIEWS[0];
  useEffect(() => {
    document.title = `${view.title} · XClaw`;
  }, [view]);
  return (
    <div class="shell">
      <Navigation current={view} />
      <div class="shell-body">
        {view.name !== "settings" && <SetupPrompt />}
        <main>
          <Contained key={view.name} title={view.title}>
            <view.component rest={rest} />
          </Contained>
        </main>
      </div>
      <TokenPrompt />
    </div>
  );
}

/** A view that breaks leaves the others usable. */
function Contained(props: { title: string; children: ComponentChildren }): JSX.Element {
  const [error, retry] = useErrorBoundary(reportError);
  if (!error) return <>{props.children}</>;
  return (
    <Page title={props.title}>
      <Problem text="这个页面显示出错了。" retry={retry} />
    </Page>
  );
}
