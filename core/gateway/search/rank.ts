import MiniSearch from "minisearch";
import { asObject, type JsonObject } from "../../json.ts";
import { synonymsOf, termsOf } from "./vocabulary.ts";

/** What ranking needs of a tool. */
export interface Searchable {
  source: { name: string };
  name: string;
  publishedName: string;
  definition(): JsonObject;
}

export type Ranker<Item> = (query: string) => Item[];

const BOOST = { name: 1.5, server: 2, description: 1, parameters: 0.5 };
const SYNONYM_WEIGHT = 0.7;
/** The start of a text says what a tool is for. The rest would only slow the index down. */
const INDEXED_LENGTH = 1000;

const indexed = (text: string): string => termsOf(text.slice(0, INDEXED_LENGTH)).join(" ");

function documentOf(tool: Searchable, id: number): JsonObject {
  const { title = "", description = "", inputSchema } = tool.definition();
  const parameters = Object.entries(asObject(asObject(inputSchema).properties)).flatMap(([name, schema]) => [
    name,
    asObject(schema).description,
    asObject(schema).enum,
  ]);
  // The published name differs from the server's own where an admin has renamed the tool.
  const names = `${tool.name} ${tool.publishedName.replace(tool.source.name, "")} ${title}`;
  return {
    id,
    server: indexed(tool.source.name),
    name: [...new Set(termsOf(names))].join(" "),
    description: indexed(String(description)),
    parameters: indexed(parameters.join(" ")),
  };
}

/** Ranks by BM25. Each word of a query counts once: by itself or by a synonym, whichever suits a tool better. */
export function indexTools<Item extends Searchable>(tools: Item[]): Ranker<Item> {
  const index = new MiniSearch({ fields: Object.keys(BOOST), searchOptions: { boost: BOOST } });
  index.addAll(tools.map(documentOf));

  function scoresFor(term: string): Map<number, number> {
    const best = new Map<number, number>();
    for (const variant of [term, ...synonymsOf(term)]) {
      const weight = variant === term ? 1 : SYNONYM_WEIGHT;
      // The root favours a tool that matches many of the words over one that matches a single word strongly.
      for (const { id, score } of index.search(variant))
        best.set(id, Math.max(best.get(id) ?? 0, weight * Math.sqrt(score)));
    }
    return best;
  }

  return (query) => {
    const totals = new Map<number, number>();
    for (const term of new Set(termsOf(query)))
      for (const [id, score] of scoresFor(term)) totals.set(id, (totals.get(id) ?? 0) + score);
    return [...totals].sort(([, a], [, b]) => b - a).flatMap(([id]) => tools[id] ?? []);
  };
}
