import type { z } from "zod";
import type { Context } from "../calls/context.ts";
import type { JsonObject } from "../json.ts";

/** What the workspace has now, and what it will have once a file is applied. */
export interface Outlook {
  context: Context;
  now(section: string, name: string): JsonObject | undefined;
  after(section: string, name: string): JsonObject | undefined;
  /** Whether the file registers a server under a name that a native, instance or `env` one has now. */
  shadows(server: string): boolean;
  /** The origin that each credential has been attached to so far in the file. */
  origins: Map<string, string>;
}

/** One list of the file. It reads the workspace, and changes it through the operations that REST has. */
export interface Section<Shape extends z.ZodObject = z.ZodObject, Entry = z.output<Shape>> {
  name: string;
  noun: string;
  /** The field that tells its entries apart. */
  key: "name" | "email";
  entry: Shape;
  /** The lists in an entry that give access. */
  granting?: (keyof Entry & string)[];
  /** The fields that name what the entry's other fields make, and so are written after those. */
  later?: (keyof Entry & string)[];
  /** Whether its entries take access away. */
  restricts?: true;
  /** Descriptions of what there is. Fields that `entry` lacks are ignored. */
  read(context: Context): Promise<JsonObject[]>;
  /** The entry with each of its grants rewritten. */
  mapGrants?(entry: Entry, rewrite: (grant: string) => string): Entry;
  /** What a plan should say of making the entry. */
  foresee?(context: Context, name: string): Promise<string | undefined>;
  /** The entry without what may be a secret. */
  conceal?(entry: Entry): Entry;
  /** Throws what applying the entry would, as far as that is known beforehand. Returns it as it would be read back. */
  prepare(outlook: Outlook, entry: Entry, before: Entry | undefined): Promise<Entry>;
  create(context: Context, entry: Entry): Promise<unknown>;
  /** Absent if `prepare` never lets an entry change. */
  update?(context: Context, entry: Entry, changed: Partial<Entry>): Promise<unknown>;
  /** What the user should know, from what `create` or `update` gave. */
  remark?(output: JsonObject): string | undefined;
  remove(context: Context, name: string): Promise<unknown>;
  /** What is left of an entry that pruning never removes. */
  pruned?(entry: Entry): Entry;
}

export function section<Shape extends z.ZodObject>(declaration: Section<Shape>): Section {
  return { ...declaration, entry: declaration.entry.strict() } as unknown as Section;
}
