import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Icon } from "../ui/Icon";
import { anyUnread, watchSessions } from "../views/chat/sessions";
import { href } from "./route";
import { isDark, toggleTheme } from "./theme";
import { VIEWS, type View } from "./views";

/** How many views the bar of a phone has room for, beside 更多. */
const IN_THE_BAR = 4;

export function Navigation({ current }: { current: View }): JSX.Element {
  const [open, setOpen] = useState(false);
  useEffect(watchSessions, []);
  const link = (view: View): JSX.Element => (
    <a
      key={view.name}
      href={href(view.name)}
      aria-current={view === current ? "page" : undefined}
      onClick={() => setOpen(false)}
    >
      <Icon name={view.name} />
      {view.title}
      {view.name === "chat" && anyUnread.value && (
        <span class="unread" role="img" aria-label="未读" />
      )}
    </a>
  );
  return (
    <nav class="navigation" aria-label="主导航">
      <img src="icon.svg" alt="XClaw" width="32" height="32" />
      {VIEWS.slice(0, IN_THE_BAR).map(link)}
      <button type="button" class="more" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name="more" />
        更多
      </button>
      <div class="others">
        {VIEWS.slice(IN_THE_BAR).map(link)}
        <button
          type="button"
          aria-label={isDark.value ? "切换到浅色" : "切换到深色"}
          onClick={toggleTheme}
        >
          <Icon name={isDark.value ? "sun" : "moon"} />
          {isDark.value ? "浅色" : "深色"}
        </button>
      </div>
    </nav>
  );
}
