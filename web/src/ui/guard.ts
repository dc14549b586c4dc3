/** A tap or key that was meant for whatever came before must not answer the card that took its place. */
import { useLayoutEffect, useState } from "preact/hooks";

const PAUSE_MS = 500;

let lastInput = Number.NEGATIVE_INFINITY;

/** Starts the pause again. */
export function holdOff(): void {
  lastInput = performance.now();
}

for (const type of ["pointerdown", "pointerup", "keydown", "click"]) addEventListener(type, holdOff, true);

/** A new card is armed once the user's hands have been still for a moment, and then stays so. */
export function useArmed(): boolean {
  const remaining = () => lastInput + PAUSE_MS - performance.now();
  const [armed, setArmed] = useState(() => remaining() <= 0);
  useLayoutEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const check = () => {
      if (remaining() <= 0) setArmed(true);
      else timer = setTimeout(check, remaining());
    };
    check();
    return () => clearTimeout(timer);
  }, []);
  return armed;
}
