// Top-5 recall of search mode's ranking. `node bench/recall/main.ts [tuning|held-out]`
import { readFile } from "node:fs/promises";
import { indexTools } from "../../core/gateway/search/rank.ts";
import { realTools } from "./servers.ts";

const TOP = 5;

const set = process.argv[2] ?? "tuning";
/** Each query, with the tools that would serve it. */
const queries: [string, string[]][] = Object.entries(
  JSON.parse(await readFile(new URL(`${set}.json`, import.meta.url), "utf8")),
);
const tools = await realTools();
const rank = indexTools(tools);

const places = queries.map(([query, wanted]) => {
  const gone = wanted.find((name) => !tools.some(({ publishedName }) => publishedName === name));
  if (gone) throw new Error(`The label of "${query}" names ${gone}, which no server lists.`);
  const place = rank(query).findIndex(({ publishedName }) => wanted.includes(publishedName)) + 1;
  if (place === 0 || place > TOP) console.log(`missed: "${query}" (${wanted[0]}, place ${place || "none"})`);
  return place || Number.POSITIVE_INFINITY;
});

console.log(`\n${tools.length} tools, ${queries.length} ${set} queries`);
for (const top of [1, TOP, 10]) {
  const found = places.filter((place) => place <= top).length;
  console.log(`top ${top}: ${found} (${((100 * found) / queries.length).toFixed(1)}%)`);
}
