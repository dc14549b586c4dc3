import type { Store } from "../store/store";
import { inView } from "./browser";
import { type Counts, readCounts, totalOf, writeCounts } from "./counts";

const SETTLE_MS = 300;

/** Keeps the icon's badge true, and takes down notifications once the user is looking. */
export function followBadge(store: Store, registration: ServiceWorkerRegistration): void {
  let planned = false;

  const update = async () => {
    planned = false;
    const pushed = await readCounts();
    const counts: Counts = {};
    for (const { record, mailbox, waiting } of store.machines) {
      // Out of touch with a machine, its last push knows better than this page.
      const inTouch = mailbox.agentOnline !== undefined;
      counts[record.you] = inTouch ? waiting : (pushed[record.you] ?? waiting);
    }
    await writeCounts(counts);
    if (inView() || !totalOf(counts))
      for (const shown of await registration.getNotifications()) if (shown.data?.waiting) shown.close();
    await navigator.setAppBadge?.(totalOf(counts));
  };

  const plan = () => {
    // A browser that has no badge, or forbids it, is no worse off for this.
    if (!planned) setTimeout(() => update().catch(() => {}), SETTLE_MS);
    planned = true;
  };
  store.subscribe(plan);
  plan();
}
