import type { Workplace } from "../../core/runners/wire/workplace.ts";

/** So that nothing is taken from an execution in its last moments. */
const MARGIN_MS = 5000;

interface PerExecution<Value> {
  /** The execution's own, which its first call opens. */
  of(workplace: Workplace): Promise<Value>;
  end(input: { execution: string }): Promise<null>;
  close(): Promise<void>;
}

/** Keeps something for each execution, until it is told that the execution has ended or the time is up. */
export function perExecution<Value extends { close(): Promise<void> }>(
  open: (workplace: Workplace) => Promise<Value>,
): PerExecution<Value> {
  const kept = new Map<string, { value: Promise<Value>; timer: NodeJS.Timeout }>();

  async function end({ execution }: { execution: string }): Promise<null> {
    const entry = kept.get(execution);
    kept.delete(execution);
    clearTimeout(entry?.timer);
    await entry?.value.then((value) => value.close()).catch(() => {});
    return null;
  }

  return {
    end,
    of(workplace) {
      let entry = kept.get(workplace.execution);
      if (!entry) {
        entry = {
          value: open(workplace),
          timer: setTimeout(end, workplace.expires_in_ms + MARGIN_MS, workplace),
        };
        kept.set(workplace.execution, entry);
        entry.value.catch(() => end(workplace));
      }
      return entry.value;
    },
    async close() {
      await Promise.all([...kept.keys()].map((execution) => end({ execution })));
    },
  };
}
