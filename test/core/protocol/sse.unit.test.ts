import { createParser } from "eventsource-parser";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { sseReader } from "../../../core/protocol/sse.ts";
import { cutUp, holds, textOf } from "../../support/property.ts";

function eventsIn(chunks) {
  const events = [];
  let data = "";
  for (const piece of chunks.flatMap(sseReader())) {
    if ("data" in piece) data += piece.data;
    else {
      events.push({ type: piece.end, data });
      data = "";
    }
  }
  return events;
}

test("any stream, cut anywhere, gives the events that an independent parser finds", async () => {
  const words = ["data", "data:", "data: ", "event:", "event: ", "id: 1", ":", " ", "x", "é", "{}"];
  const line = fc.tuple(textOf(words, 0, 3), fc.constantFrom("\n", "\r\n", "\r", "\n\n", "\r\n\r\n"));
  const stream = fc.array(line, { maxLength: 12 }).map((lines) => `${lines.flat().join("")}: end\n`);
  await holds(
    fc.property(stream.chain(cutUp), (chunks) => {
      const expected = [];
      const onEvent = ({ event, data }) => expected.push({ type: event || "message", data });
      createParser({ onEvent }).feed(chunks.join(""));
      expect(eventsIn(chunks)).toEqual(expected);
    }),
    3000,
  );
});

test("data is handed over before its line has ended", () => {
  expect(sseReader()('data: {"result":')).toEqual([{ data: '{"result":' }]);
});

test("an event ends at its carriage return, without waiting for a line feed", () => {
  expect(eventsIn(["data: a\r\n\r"])).toEqual([{ type: "message", data: "a" }]);
});
