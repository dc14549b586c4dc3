import { Logo } from "./Icon";

const REASONS = {
  framed: [
    "Open askahuman in its own tab",
    "It does not work inside another page, which could disguise what you approve.",
  ],
  elsewhere: ["Open in another tab", "askahuman runs in one tab at a time."],
  unreadable: [
    "Can’t read this device’s storage",
    "Your pairings have not been touched. This usually passes: reload, or close the app and open it again.",
  ],
  newer: [
    "Saved by a newer askahuman",
    "This version has left your pairings as they are. Reload to update, or upgrade the relay that serves this app.",
  ],
  damaged: [
    "The saved pairings are damaged",
    "They have been left as they are. To start afresh, clear this site’s data in the browser’s settings and pair again.",
  ],
};

/** The app cannot run, and says why. */
export function Halt({ reason, carryOn }: { reason: keyof typeof REASONS; carryOn?(): void }) {
  const [title, explanation] = REASONS[reason];
  return (
    <main class="screen">
      <section class="interlude">
        <Logo />
        <h1>{title}</h1>
        <p>{explanation}</p>
        {reason !== "framed" && (
          <button type="button" class="button primary" onClick={() => location.reload()}>
            {reason === "elsewhere" ? "Use here" : "Reload"}
          </button>
        )}
        {carryOn && (
          <button type="button" class="quiet" onClick={carryOn}>
            Continue without saving
          </button>
        )}
      </section>
    </main>
  );
}
