/** Sleep, resume, other tabs and the on-screen keyboard. */
import { randomBytes, toHex } from "../protocol/bytes";
import { inView } from "./browser";
import { local, remember } from "./storage";

const OWNER = "askahuman-tab";
const TICK_MS = 2000;

/** Calls back whenever a socket from before may be dead without saying so. */
export function onResume(resume: () => void): void {
  let lastTick = Date.now();
  const resumed = () => {
    lastTick = Date.now();
    resume();
  };
  document.addEventListener("visibilitychange", () => inView() && resumed());
  addEventListener("pageshow", (event) => event.persisted && resumed());
  addEventListener("online", resumed);
  setInterval(() => {
    // A jump in the clock means that the device slept. A hidden tab's timers are merely slowed.
    if (Math.abs(Date.now() - lastTick) > (inView() ? 5 * TICK_MS : 90_000)) resumed();
    lastTick = Date.now();
  }, TICK_MS);
}

/**
 * Tabs share one stored state, so only the newest may use it. Returns a test of whether this one
 * still may, which a tab that was frozen when the event came must make for itself.
 */
export function claimState(lost: () => void): () => boolean {
  const token = toHex(randomBytes(8));
  remember(OWNER, token);
  const claimed = local()?.getItem(OWNER) === token;
  const owns = () => !claimed || local()?.getItem(OWNER) === token;
  addEventListener("storage", () => owns() || lost());
  return owns;
}

/** Sizes the shell to what the keyboard leaves, which iOS tells only through `visualViewport`. */
export function followKeyboard(): void {
  const viewport = visualViewport;
  if (!viewport) return;
  // The event can come before the height is right.
  const measure = () =>
    requestAnimationFrame(() => {
      const height = viewport.height * viewport.scale;
      document.documentElement.style.setProperty("--height", `${height}px`);
      document.documentElement.classList.toggle("cramped", height < 480);
      document.documentElement.classList.toggle("zoomed", viewport.scale > 1.01);
      if (viewport.scale === 1) scrollTo(0, 0);
      if (document.activeElement?.matches("input, textarea"))
        document.activeElement.scrollIntoView({ block: "nearest" });
    });
  viewport.addEventListener("resize", measure);
  for (const event of ["focusout", "visibilitychange"]) document.addEventListener(event, measure);
  measure();
}
