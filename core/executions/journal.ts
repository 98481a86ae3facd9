import type { Journal } from "./run.ts";

const prefixOf = (executionId: string): string => `${executionId} `;

/** An execution's part of the storage that it shares with the others in its slot. */
export function journalOf(storage: Journal, executionId: string): Journal {
  const own = prefixOf(executionId);
  return {
    get: (key) => storage.get(own + key),
    put: (key, value) => storage.put(own + key, value),
    list: <Value>({ prefix }: { prefix: string }) =>
      Array.from(storage.list<Value>({ prefix: own + prefix }), ([key, value]): [string, Value] => [
        key.slice(own.length),
        value,
      ]),
  };
}

export function eraseJournal(storage: SyncKvStorage, executionId: string): void {
  for (const [key] of [...storage.list({ prefix: prefixOf(executionId) })]) storage.delete(key);
}
