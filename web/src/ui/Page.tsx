import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Store } from "../store/store";
import { IconButton } from "./Icon";
import { go } from "./route";

/** A screen beside the inbox, which never hides that questions wait. */
export function Page({ store, title, children }: { store: Store; title: string; children: ComponentChildren }) {
  const heading = useRef<HTMLHeadingElement>(null);
  const waiting = store.queue.asks.length;
  useLayoutEffect(() => heading.current?.focus(), []);
  return (
    <div class="screen page">
      <header class="bar">
        <IconButton name="back" label="Back" onClick={() => go("inbox")} />
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        {waiting > 0 && (
          <button type="button" class="chip" onClick={() => go("inbox")}>
            <span class="dot needy" />
            {waiting} waiting
          </button>
        )}
      </header>
      <main>{children}</main>
    </div>
  );
}
