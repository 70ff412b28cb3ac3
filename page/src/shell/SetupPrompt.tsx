import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { IconButton } from "../ui/Icon";
import { me } from "./identity";
import { href } from "./route";

const dismissed = signal(false);

export function SetupPrompt(): JSX.Element | null {
  const who = me.value.value;
  if (!who || who.model_configured || dismissed.value) return null;
  const dismiss = (): void => {
    dismissed.value = true;
  };
  return (
    <aside class="notice" aria-label="还没有配置模型">
      <span>还没有配置模型，暂时不能自由提问。行情、持仓和回测现在就能用。</span>
      <a href={href("settings")}>{who.administrator ? "去配置" : "如何配置"}</a>
      <IconButton icon="close" label="暂不配置" onClick={dismiss} />
    </aside>
  );
}
