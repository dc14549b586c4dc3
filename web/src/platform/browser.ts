/** Facts about where the page is running. */
import { relaySocket, socketBeside } from "../link/address";

const agent = navigator.userAgent;
// An iPad calls itself a Mac.
const iPad = /iPad/.test(agent) || (/Macintosh/.test(agent) && navigator.maxTouchPoints > 1);
const iOS = iPad || /iPhone|iPod/.test(agent);

export const apple = iOS || /Macintosh/.test(agent);

/** A tab in iOS has no push, and its storage is not the installed app's. Only a tab lacks `PushManager`. */
export const shouldInstallFirst =
  iOS && isSecureContext && !("PushManager" in window) && !(navigator as { standalone?: boolean }).standalone;

/** The page's address without query or fragment. It is also the service worker's scope. */
export const appUrl = location.origin + location.pathname.replace(/index\.html$/, "");

export const inView = (): boolean => document.visibilityState === "visible";

/** The socket beside the page. An exported app names another relay, or none. */
export function homeRelay(): string | undefined {
  const named = document.querySelector<HTMLMetaElement>("meta[name=relay]")?.content;
  if (named === ".") return socketBeside(appUrl);
  return named ? relaySocket(named) : undefined;
}

export function defaultName(): string {
  if (iOS) return iPad ? "iPad" : "iPhone";
  const first = (...names: [string, string?][]) => {
    const [token, name] = names.find(([token]) => agent.includes(token)) ?? [];
    return name ?? token;
  };
  const browser = first(["Firefox"], ["Edg", "Edge"], ["Chrome"], ["Safari"]) ?? "Browser";
  const system = first(["Android"], ["Windows"], ["Mac"], ["CrOS", "ChromeOS"], ["Linux"]);
  return system ? `${browser} on ${system}` : browser;
}
