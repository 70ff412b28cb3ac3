import type { JSX } from "preact";

/** Strokes on a grid of 24. */
const ICONS = {
  attach: "M16 8v8a4 4 0 0 1-8 0V6a2.5 2.5 0 0 1 5 0v10",
  back: "M15 5l-7 7 7 7",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  edit: "M4 20l1-5L16 4l4 4L9 19z",
  list: "M4 6h16M4 12h16M4 18h10",
  memory: "M6 3h12v18l-6-4-6 4z",
  moon: "M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10z",
  more: "M5 12h.5M12 12h.5M19 12h.5",
  pin: "M9 4h6l-1 6 4 4H6l4-4zM12 14v7",
  plus: "M12 5v14M5 12h14",
  portfolio: "M11 4a8 8 0 1 0 9 9h-9zM15 3v6h6a7 7 0 0 0-6-6z",
  refresh: "M19 9A7.5 7.5 0 1 0 19.5 14M20 4v5h-5",
  reports: "M6 3h9l4 4v14H6zM9 12h7M9 16h7",
  send: "M12 19V5M6 11l6-6 6 6",
  settings: "M4 7h9M19 7h1M4 17h1M11 17h9M16 4v6M8 14v6",
  skills: "M4 4h7v7H4zM13 13h7v7h-7zM4 13h7v7H4zM16.5 4v7M13 7.5h7",
  stop: "M7 7h10v10H7z",
  sun: "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.5 1.5M17.5 17.5L19 19M5 19l1.5-1.5M17.5 6.5L19 5",
  tasks: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 8v4l3 2",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  usage: "M5 20v-7M12 20V4M19 20V9",
  watchlist: "M3 17l6-6 4 4 8-9M16 6h5v5",
};

export type IconName = keyof typeof ICONS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

interface ButtonProps {
  icon: IconName;
  label: string;
  onClick: () => void;
}

export function IconButton({ icon, label, onClick }: ButtonProps): JSX.Element {
  return (
    <button type="button" class="quiet square" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
