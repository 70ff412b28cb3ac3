import type { JSX } from "preact";

/** What was saved elsewhere during an edit, to be merged by hand. */
export function Newer({ text }: { text: string }): JSX.Element {
  return (
    <div class="memory-newer">
      <small>下面是别处保存的最新内容。请把要保留的部分并入上面，再次保存会替换它。</small>
      <p class="lines">{text || "（空）"}</p>
    </div>
  );
}
