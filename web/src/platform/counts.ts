/** How many questions wait on each machine. The page and the service worker both write it. */

export type Counts = Record<string, number>;

const CACHE = "askahuman-counts";
// A cache is keyed by URL, and this one is never fetched.
const KEY = "counts";

export async function readCounts(): Promise<Counts> {
  const stored = await (await caches.open(CACHE)).match(KEY);
  return stored ? stored.json() : {};
}

export async function writeCounts(counts: Counts): Promise<void> {
  await (await caches.open(CACHE)).put(KEY, new Response(JSON.stringify(counts)));
}

export const totalOf = (counts: Counts): number => Object.values(counts).reduce((sum, count) => sum + count, 0);
