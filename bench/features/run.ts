// The tests' stand-ins for other services need Vitest round them, so the measurement runs as a test of its own.
import { startVitest } from "vitest/node";
import { loadBundle } from "../../cli/bundle.ts";
import type { Options, Table } from "../compare.ts";

declare module "vitest" {
  interface ProvidedContext {
    options: Options;
  }
  interface TaskMeta {
    table?: Table;
  }
}

export async function features(options: Options): Promise<Table> {
  // Were both instances to build it, one would block the thread while the other holds the lock.
  await loadBundle();
  const vitest = await startVitest("test", [], {
    config: false,
    root: import.meta.dirname,
    include: ["measure.ts"],
    provide: { options },
    watch: false,
    testTimeout: 0,
    hookTimeout: 60_000,
    disableConsoleIntercept: true,
    reporters: [{}],
  });
  const [file] = vitest.state.getTestModules();
  const [test] = file?.children.allTests() ?? [];
  const table = test?.meta().table;
  if (table) return table;
  throw new AggregateError(
    [...(file?.errors() ?? []), ...(test?.result().errors ?? [])],
    "It did not finish",
  );
}
