/** Screens live in the fragment, so that a phone's back gesture works. */
import { useRedraw, useWindowEvent } from "./hooks";

const SCREENS = ["inbox", "history", "settings", "add"] as const;

export type Screen = (typeof SCREENS)[number];

export function go(screen: Screen): void {
  location.hash = screen === "inbox" ? "" : screen;
}

export function useScreen(): Screen {
  useWindowEvent("hashchange", useRedraw());
  return SCREENS.find((screen) => location.hash === `#${screen}`) ?? "inbox";
}
