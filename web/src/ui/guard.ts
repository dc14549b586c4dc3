/** A tap, press or key that was meant for whatever came before must not answer the card that took its place. */
import { useLayoutEffect, useState } from "preact/hooks";

const PAUSE_MS = 500;

let lastInput = Number.NEGATIVE_INFINITY;
let pressed = false;

/** Starts the pause again. */
export function holdOff(): void {
  lastInput = performance.now();
}

function track(event: PointerEvent): void {
  if (pressed || event.buttons) holdOff();
  pressed = event.buttons > 0 && event.type !== "pointercancel";
}

for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"] as const)
  addEventListener(type, track, true);
for (const type of ["keydown", "click"]) addEventListener(type, holdOff, true);

/** Lifting a finger clicks whatever is under it by then, so a press that is still held counts as input. */
const remaining = () => (pressed ? PAUSE_MS : lastInput + PAUSE_MS - performance.now());

/** A new card is armed once it has shown, and the user's hands have been still, for a moment. Then it stays so. */
export function useArmed(): boolean {
  const [armed, setArmed] = useState(false);
  useLayoutEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const check = () => {
      if (remaining() <= 0) setArmed(true);
      else timer = setTimeout(check, remaining());
    };
    holdOff(); // A finger may already be on its way to whatever was here.
    check();
    return () => clearTimeout(timer);
  }, []);
  return armed;
}
