/** A piece of an event's data, or the end of an event with its type. */
export type SsePiece = { data: string } | { end: string };

/** What a server has said of how to pick its stream up again. */
export interface SsePlace {
  lastEventId?: string;
  retryMs?: number;
}

const LINE_BREAK = /\r\n|[\r\n]/g;
/** Enough of a line to tell `data: ` from the other fields. */
const DATA_PREFIX_LENGTH = 6;
const MAX_FIELD_LENGTH = 1024;

/**
 * Reads server-sent events from chunks of text that may be cut anywhere. Unlike the parsers on npm it hands data
 * over as it arrives, so that an event of many megabytes is never held whole. It keeps `place` up to date.
 */
export function sseReader(place: SsePlace = {}): (chunk: string) => SsePiece[] {
  let line = "";
  let inData = false;
  let hasData = false;
  let type = "";
  let id: string | undefined;
  let afterCarriageReturn = false;

  return (chunk) => {
    const pieces: SsePiece[] = [];

    const take = (text: string, endsLine: boolean): void => {
      if (inData) {
        if (text) pieces.push({ data: text });
        return;
      }
      line += text;
      const isData = line.startsWith("data:")
        ? endsLine || line.length >= DATA_PREFIX_LENGTH
        : endsLine && line === "data";
      if (isData) {
        pieces.push({ data: (hasData ? "\n" : "") + line.slice(line[5] === " " ? 6 : 5) });
        inData = hasData = true;
      }
      line = line.slice(0, MAX_FIELD_LENGTH);
    };

    const endLine = (): void => {
      if (line.startsWith("event:")) type = line.slice(6).replace(/^ /, "");
      else if (line.startsWith("id:")) id = line.slice(3).replace(/^ /, "");
      else if (line.startsWith("retry:") && /^ ?\d+$/.test(line.slice(6)))
        place.retryMs = Number(line.slice(6));
      else if (line === "") {
        place.lastEventId = id ?? place.lastEventId;
        if (hasData) pieces.push({ end: type || "message" });
        hasData = false;
        type = "";
      }
      line = "";
      inData = false;
    };

    const text = afterCarriageReturn && chunk.startsWith("\n") ? chunk.slice(1) : chunk;
    if (chunk) afterCarriageReturn = chunk.endsWith("\r");
    let from = 0;
    for (const lineBreak of text.matchAll(LINE_BREAK)) {
      take(text.slice(from, lineBreak.index), true);
      endLine();
      from = lineBreak.index + lineBreak[0].length;
    }
    take(text.slice(from), false);
    return pieces;
  };
}
