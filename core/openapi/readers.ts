// Readers of a document that arrives in pieces.
import { JSONParser } from "@streamparser/json";
// On a document of megabytes, the `yaml` that reads every other file takes five times as long, and far more memory.
import { CORE_SCHEMA, load, mapTag, mergeTag } from "js-yaml";
import {
  hasOddEdge,
  inWords,
  isOddlyIndented,
  ODD_INDENT,
  oddSpaceNote,
  placeAfter,
  START,
} from "../text-place.ts";

export interface Reader {
  format: "JSON" | "YAML";
  write(text: string): void;
  end(): unknown;
}

/** A parser's complaint, which may quote the document, and the sentences that follow it, which do not. */
export class Unreadable extends Error {
  readonly note: string;

  constructor(complaint: unknown, note: string) {
    super((complaint as Error).message);
    this.note = note;
  }
}

/** Their values are words of the format, which would be passed over if they differed unseen. */
const KEYWORDS = new Set<unknown>(["openapi", "in", "required", "type"]);

const SCHEMA = CORE_SCHEMA.withTags(mergeTag, {
  ...mapTag,
  addPair(map, key, value) {
    if (isOddlyIndented(key)) return ODD_INDENT;
    if (KEYWORDS.has(key) && hasOddEdge(value)) return `The value of "${key}" has an invisible character`;
    return mapTag.addPair(map, key, value);
  },
} satisfies typeof mapTag);

export function jsonReader(): Reader {
  const parser = new JSONParser({ paths: ["$"] });
  let document: unknown;
  let [place, bytesBefore, lastToken] = [START, 0, 0];
  parser.onToken = ({ offset }) => {
    lastToken = offset;
  };
  parser.onValue = ({ value }) => {
    document = value;
  };
  return {
    format: "JSON",
    write(text) {
      const bytes = Buffer.from(text);
      try {
        parser.write(bytes);
      } catch (error) {
        const reached = placeAfter(bytes.toString("utf8", 0, lastToken - bytesBefore), place);
        throw new Unreadable(error, ` It was read up to ${inWords(reached)}.${oddSpaceNote(text, place)}`);
      }
      // A piece can end between the two characters of a line's end.
      place = placeAfter(text.replace(/\r$/, ""), place);
      bytesBefore += bytes.length;
    },
    end() {
      if (!parser.isEnded) parser.end();
      return document;
    },
  };
}

export function yamlReader(): Reader {
  const texts: string[] = [];
  return {
    format: "YAML",
    write: (text) => texts.push(text),
    end() {
      const text = texts.splice(0).join("");
      try {
        return load(text, { schema: SCHEMA });
      } catch (error) {
        throw new Unreadable(error, oddSpaceNote(text));
      }
    },
  };
}
