import MiniSearch from "minisearch";
import { stemmer } from "stemmer";
import { asObject, type JsonObject } from "../../json.ts";

/** What ranking needs of a tool. */
export interface Searchable {
  source: { name: string };
  name: string;
  publishedName: string;
  definition(): JsonObject;
}

export type Ranker<Item> = (query: string) => Item[];

const BOOST = { name: 3, server: 2, description: 1, parameters: 0.3 };

const words = (text: string): string[] =>
  text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").split(/[^\p{L}\p{N}]+/u);

function documentOf(tool: Searchable, id: number): JsonObject {
  const { title, description, inputSchema } = tool.definition();
  const parameters = Object.keys(asObject(asObject(inputSchema).properties)).join(" ");
  return { id, server: tool.source.name, name: `${tool.name} ${title ?? ""}`, description, parameters };
}

export function indexTools<Item extends Searchable>(tools: Item[]): Ranker<Item> {
  const index = new MiniSearch({ fields: Object.keys(BOOST), tokenize: words, processTerm: stemmer });
  index.addAll(tools.map(documentOf));
  return (query) => index.search(query, { boost: BOOST }).flatMap(({ id }) => tools[id] ?? []);
}
