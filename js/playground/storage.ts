import type { Folder } from "./folder.js";

export interface Rules {
  ignore: string[];
  readOnly: boolean;
}

/** All that has to outlive the page. */
export interface Work {
  /** As they were opened. */
  files: Folder;
  rules: Rules;
  /** The saved shell. */
  state: Uint8Array;
  /** Of the changes that were kept, and so are no longer pending. */
  keptPatch: string;
}

const name = "vsh-playground";
const fields = ["files", "rules", "state", "keptPatch"] as const;

function outcome<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Holds a lock until the page closes, so that two tabs do not overwrite each other's work. */
function claim(): Promise<void> {
  const signal = AbortSignal.timeout(3000); // after a reload, the old page may still have it for a moment
  return new Promise((resolve, reject) => {
    const hold = (): Promise<never> => new Promise(() => resolve());
    navigator.locks.request(name, { signal }, hold).catch(() => reject(new Error("the playground is open in another tab")));
  });
}

/** The browser's storage. */
export class WorkStore {
  private constructor(private readonly database: IDBDatabase) {}

  static async open(): Promise<WorkStore> {
    await claim();
    const request = indexedDB.open(name);
    request.onupgradeneeded = () => request.result.createObjectStore(name);
    return new WorkStore(await outcome(request));
  }

  async read(): Promise<Work | undefined> {
    const store = this.database.transaction(name).objectStore(name);
    const values = await Promise.all(fields.map((field) => outcome<unknown>(store.get(field))));
    if (values.includes(undefined)) return undefined;
    return Object.fromEntries(fields.map((field, i) => [field, values[i]])) as unknown as Work;
  }

  /** Writes all of the fields that are given, or none. */
  write(work: Partial<Work>): Promise<void> {
    const transaction = this.database.transaction(name, "readwrite");
    for (const [field, value] of Object.entries(work)) transaction.objectStore(name).put(value, field);
    return new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve();
      transaction.onabort = () => reject(transaction.error);
    });
  }
}
