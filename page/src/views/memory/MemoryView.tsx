import "./memory.css";
import type { JSX } from "preact";
import { Page } from "../../ui/Page";
import { MemoriesCard } from "./MemoriesCard";
import { NotesCard } from "./NotesCard";

export function MemoryView(): JSX.Element {
  return (
    <Page title="记忆">
      <div class="memory-columns">
        <MemoriesCard />
        <NotesCard />
      </div>
    </Page>
  );
}
