import { computed, effect, signal } from "@preact/signals";
import { stored } from "../stored";

const preference = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(preference.matches);
preference.addEventListener("change", () => {
  systemIsDark.value = preference.matches;
});

const chosen = stored("theme");

export const isDark = computed(() => (chosen.value ? chosen.value === "dark" : systemIsDark.value));

effect(() => {
  document.documentElement.dataset.theme = isDark.value ? "dark" : "light";
});

/** Going back to what the system has means following it again. */
export function toggleTheme(): void {
  const other = isDark.value ? "light" : "dark";
  chosen.value = isDark.value === systemIsDark.value ? other : "";
}
