import { stemmer } from "stemmer";

const STOP_WORDS = new Set(
  `a about am an and any are as at be by can did do does for from has have how i if in into is it its me my of on
  onto or our s some that the their there these this to was we what when where which who with you your`.split(
    /\s+/,
  ),
);

/** Words that people and tool authors use for the same action or thing. They hold for no server in particular. */
const SYNONYMS = [
  "create new add make open start insert post",
  "get read fetch retrieve show view load details describe",
  "list show all browse enumerate get",
  "search find look lookup query filter",
  "update edit change modify patch set rename replace",
  "delete remove erase drop destroy uninstall",
  "run execute exec invoke evaluate",
  "send post publish notify",
  "write save store",
  "stop cancel end close quit",
  "link connect associate relation relationship",
  "comment reply answer",
  "directory folder dir",
  "repository repo project",
  "issue ticket bug",
  "record row object entry item",
  "field column property attribute",
  "user member person people account",
  "url website site link",
  "image picture photo",
  "multiple several many batch bulk",
].map((group) => group.split(" ").map(stemmer));

const ABBREVIATIONS = new Map([
  ["pr", "pull request"],
  ["mr", "merge request"],
  ["k8", "kubernetes"],
  ["db", "database"],
]);

/** The words of prose or of an identifier. "GitHub" and "getFile" are each kept whole as well as taken apart. */
export function termsOf(text: string): string[] {
  return text
    .split(/[^\p{L}\p{N}]+/u)
    .flatMap((word) => [...new Set([word, ...word.split(/(?<=\p{Ll})(?=\p{Lu})/u)])])
    .map((word) => word.toLowerCase())
    .filter((word) => word && !STOP_WORDS.has(word))
    .map(stemmer)
    .flatMap((term) => ABBREVIATIONS.get(term)?.split(" ").map(stemmer) ?? term);
}

export function synonymsOf(term: string): string[] {
  return SYNONYMS.filter((group) => group.includes(term))
    .flat()
    .filter((other) => other !== term);
}
