import { useEffect } from "preact/hooks";
import type { Push } from "../platform/push";
import type { Store } from "../store/store";
import { useDeck } from "./deck";
import { History } from "./History";
import { useStore } from "./hooks";
import { Inbox } from "./Inbox";
import { Pair } from "./Pair";
import { useScreen } from "./route";
import { Settings } from "./Settings";

export interface AppProps {
  store: Store;
  push: Push;
  /** False where nothing outlives the page. */
  lasting: boolean;
}

export function App(props: AppProps) {
  const { store } = props;
  useStore(store);
  const screen = useScreen();
  const deck = useDeck(store);
  const waiting = store.queue.asks.length;
  useEffect(() => {
    document.title = waiting ? `(${waiting}) askahuman` : "askahuman";
  }, [waiting]);

  if (screen === "add" || !store.machines.length) return <Pair {...props} />;
  if (screen === "history") return <History store={store} />;
  if (screen === "settings") return <Settings {...props} />;
  return <Inbox {...props} deck={deck} />;
}
