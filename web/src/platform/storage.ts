/** IndexedDB where there is any, localStorage where not (Lockdown Mode), and else only memory. */
import { loadSaved, type Saved, type Storage, Unusable } from "../store/records";

const NAME = "askahuman";
const PREFIX = `${NAME}/`;
/** Remembers where the state is, so that a failing IndexedDB is never taken for an absent one. */
const PLACE = `${NAME}-storage`;
const TIMEOUT_MS = 4000;

export type Place = "indexedDB" | "localStorage" | "memory";

export interface Opened {
  place: Place;
  storage: Storage;
  saved: Saved;
}

export function local(): globalThis.Storage | undefined {
  try {
    return localStorage ?? undefined;
  } catch {
    return undefined;
  }
}

/** Small facts that are harmless to lose. */
export function remember(key: string, value: string): void {
  try {
    local()?.setItem(key, value);
  } catch {
    // No room, or not allowed.
  }
}

function database(): Storage {
  let connection: Promise<IDBDatabase> | undefined;

  const connect = () =>
    new Promise<IDBDatabase>((resolve, reject) => {
      const request = indexedDB.open(NAME);
      request.onupgradeneeded = () => request.result.createObjectStore(NAME);
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });

  const attempt = <T>(mode: IDBTransactionMode, work: (table: IDBObjectStore) => T) =>
    new Promise<T>((resolve, reject) => {
      // After a sleep, iOS can leave a request unanswered for good.
      setTimeout(() => reject(new Error("storage did not answer")), TIMEOUT_MS);
      connection ??= connect();
      connection
        .then((db) => {
          const transaction = db.transaction(NAME, mode);
          const result = work(transaction.objectStore(NAME));
          transaction.oncomplete = () => resolve(result);
          transaction.onabort = () => reject(transaction.error);
          // Without this, a reload that comes at once would abort the write.
          transaction.commit();
        })
        .catch(reject);
    });

  /** iOS drops the connection of a page in the background, so a failure gets one new connection. */
  const run: typeof attempt = (mode, work) => {
    const result = attempt(mode, work);
    const used = connection;
    return result.catch(() => {
      if (connection === used) connection = undefined;
      return attempt(mode, work);
    });
  };

  return {
    async read() {
      const [keys, values] = await run("readonly", (table) => [table.getAllKeys(), table.getAll()] as const);
      return new Map(keys.result.map((key, index) => [String(key), values.result[index]]));
    },
    async write(key, value) {
      await run("readwrite", (table) => (value === undefined ? table.delete(key) : table.put(value, key)));
    },
  };
}

const webStorage = (): Storage => ({
  async read() {
    const own = Object.entries<string>(localStorage).filter(([key]) => key.startsWith(PREFIX));
    try {
      return new Map(own.map(([key, json]) => [key.slice(PREFIX.length), JSON.parse(json)]));
    } catch {
      throw new Unusable("damaged");
    }
  },
  async write(key, value) {
    if (value === undefined) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  },
});

const memory = (): Storage => ({ read: async () => new Map(), write: async () => {} });

const PLACES = { indexedDB: database, localStorage: webStorage, memory };

export async function openAt(place: Place): Promise<Opened> {
  const storage = PLACES[place]();
  return { place, storage, saved: await loadSaved(storage) };
}

/** Rejects, rather than start empty, if state that is known to exist cannot be read. */
export async function openStorage(): Promise<Opened> {
  const known = local()?.getItem(PLACE);
  if (known === "indexedDB" || known === "localStorage") return openAt(known);
  for (const place of ["indexedDB", "localStorage"] as const) {
    try {
      const opened = await openAt(place);
      remember(PLACE, place);
      return opened;
    } catch (error) {
      if (error instanceof Unusable) throw error;
    }
  }
  return openAt("memory");
}
