import { useRef, useState } from "preact/hooks";
import { useWindowEvent } from "./hooks";

/** The system's own back gesture starts this close to the edge. */
const EDGE = 24;
const SLOP = 12;
const SHARE_OF_WIDTH = 0.38;

export type Side = "left" | "right";

interface Drag {
  pointer: number;
  x: number;
  y: number;
  needed: number;
  moving: boolean;
}

/**
 * A swipe counts only if one finger goes far enough and is lifted there; speed counts for nothing.
 * The state lives in the card, so a gesture ends with the card on which it began.
 */
export function useSwipe(sides: Side[], swiped: (side: Side) => void) {
  const drag = useRef<Drag | undefined>(undefined);
  const [pull, setPull] = useState({ offset: 0, progress: 0 });
  const sideOf = (offset: number): Side => (offset > 0 ? "right" : "left");

  const abandon = () => {
    if (!drag.current) return;
    drag.current = undefined;
    setPull({ offset: 0, progress: 0 });
  };
  useWindowEvent("blur", abandon);
  useWindowEvent("resize", abandon);
  useWindowEvent("pointercancel", abandon);
  useWindowEvent("pointerdown", (event) => event.pointerId === drag.current?.pointer || abandon());

  const handlers = {
    onPointerDown(event: PointerEvent) {
      const { pointerId: pointer, clientX: x, clientY: y } = event;
      // A mouse drags to select text.
      if (!sides.length || !event.isPrimary || event.pointerType === "mouse") return;
      // On a zoomed page, a finger drags to read on.
      if (document.documentElement.classList.contains("zoomed")) return;
      if (x < EDGE || x > innerWidth - EDGE || (event.target as Element).closest("textarea")) return;
      const needed = (event.currentTarget as HTMLElement).offsetWidth * SHARE_OF_WIDTH;
      drag.current = { pointer, x, y, needed, moving: false };
    },
    onPointerMove(event: PointerEvent) {
      const now = drag.current;
      if (now?.pointer !== event.pointerId) return;
      const across = event.clientX - now.x;
      if (!now.moving && Math.abs(event.clientY - now.y) > Math.max(SLOP, Math.abs(across))) return abandon();
      now.moving ||= Math.abs(across) > SLOP;
      if (!now.moving) return;
      const allowed = sides.includes(sideOf(across));
      setPull({ offset: allowed ? across : across / 6, progress: allowed ? Math.abs(across) / now.needed : 0 });
    },
    onPointerUp(event: PointerEvent) {
      const now = drag.current;
      if (now?.pointer !== event.pointerId) return;
      const across = event.clientX - now.x;
      abandon();
      if (now.moving && Math.abs(across) >= now.needed && sides.includes(sideOf(across))) swiped(sideOf(across));
    },
  };
  return { handlers, ...pull, side: sideOf(pull.offset) };
}
