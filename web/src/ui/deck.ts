/** Which card is on screen. Only the user, or the end of that very question, takes it away. */
import { useEffect, useRef } from "preact/hooks";
import type { Decision } from "../protocol/answers";
import type { Ask } from "../store/queue";
import type { Store } from "../store/store";
import { holdOff } from "./guard";
import { useRedraw } from "./hooks";

const EPITAPH_MS = 2000;

export interface Deck {
  ask?: Ask;
  /** The question ended while it was on screen. Its place says so for a moment. */
  ended: boolean;
  show(ask: Ask | undefined): void;
  answer(ask: Ask, decision: Decision): void;
}

export function useDeck(store: Store): Deck {
  const shown = useRef<Ask | undefined>(undefined);
  const redraw = useRedraw();
  const show = (ask: Ask | undefined) => {
    shown.current = ask;
    redraw();
  };

  if (shown.current && !store.queue.has(shown.current)) {
    // A restarted agent brings back the same question, and the reader should find it where it was.
    const { machine, question, hash } = shown.current;
    const again = machine.ledger.asks.get(question.id);
    if (again?.hash === hash && store.queue.has(again)) shown.current = again;
    else if (!machine.active) shown.current = undefined;
  }
  shown.current ??= store.upNext();
  const ask = shown.current;
  const ended = ask !== undefined && !store.queue.has(ask);

  useEffect(() => {
    if (!ask || !ended) return;
    const timer = setTimeout(() => {
      store.latest = { machine: ask.machine, id: ask.question.id };
      holdOff();
      shown.current = undefined;
      redraw();
    }, EPITAPH_MS);
    return () => clearTimeout(timer);
  }, [store, ask, ended, redraw]);

  const answer = (answered: Ask, decision: Decision) => {
    if (!store.queue.has(answered)) return;
    const next = store.queue.asks[store.queue.asks.indexOf(answered) + 1];
    // Drawing the next card waits for the answer to be on its way, unless storage is slow.
    const sent = store.answer(answered, decision);
    shown.current = next;
    void Promise.race([sent, new Promise((resolve) => setTimeout(resolve, 50))]).then(() => redraw());
  };

  return { ask, ended, show, answer };
}
