import { z } from "zod";
import type { Context } from "../../calls/context.ts";
import { NATIVE_SERVERS, switchedOff } from "../../calls/native.ts";
import { runOperation } from "../../calls/perform.ts";
import { setNativeServer } from "../../native/operations.ts";
import { section } from "../section.ts";

const asItStarts = (name: string) => ({ name, enabled: Boolean(NATIVE_SERVERS.get(name)?.startsOn) });

const set = (context: Context, entry: { name: string; enabled: boolean }) =>
  runOperation(context, setNativeServer, entry);

/** Every workspace has them all, so to make or remove one is only to switch it. */
export const nativeServerSection = section({
  name: "native_servers",
  noun: "native server",
  key: "name",
  entry: z.object({ name: z.enum([...NATIVE_SERVERS.keys()]), enabled: z.boolean() }),
  async read({ store }) {
    const off = await switchedOff(store);
    return [...NATIVE_SERVERS.keys()].map((name) => ({ name, enabled: !off.has(name) }));
  },
  prepare: async (_outlook, entry) => entry,
  create: set,
  update: set,
  remove: (context, name) => set(context, asItStarts(name)),
  pruned: ({ name }) => asItStarts(name),
});
