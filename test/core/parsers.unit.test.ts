import { posix } from "node:path";
import * as fc from "fast-check";
import { gzipSync, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { typed } from "../../core/channels/slack.ts";
import { styled } from "../../core/channels/telegram.ts";
import { Failure } from "../../core/failure.ts";
import { pack, unpack } from "../../core/folders/archive.ts";
import { filePath } from "../../core/folders/folder.ts";
import { keepsTo } from "../../core/github/git-proxy.ts";
import { plainLines } from "../../core/github/logs.ts";
import { resolve } from "../../core/json-pointer.ts";
import { jsonReader } from "../../core/openapi/readers.ts";
import { toolsIn } from "../../core/openapi/tools.ts";
import { decodeHeader, encodeHeader } from "../../core/protocol/mirror.ts";
import { redact } from "../../core/secrets.ts";
import { escapeMarkup } from "../../core/text.ts";
import { fieldsInTemplate, fillTemplate, templateProblem } from "../../core/vault/template.ts";
import { verbsIn } from "../../core/verb/parse.ts";
import { cutUp, holds, textOf } from "../support/property.ts";
import { PARSERS, type Pump, pumped } from "./parsers.ts";

/** Linear time takes milliseconds, or half a second for YAML. Quadratic time takes minutes. */
const SLOW_MS = 10_000;

describe.for(Object.entries(PARSERS))(
  "the reader of %s",
  ([, { read, pieces, length = 300_000, hardest = [] }]) => {
    function attempt(text: string) {
      try {
        read(text.replaceAll("§", "0"));
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
      }
    }

    function isQuick(pump: Pump, size: number) {
      const start = Date.now();
      attempt(pumped(pump, size));
      expect(Date.now() - start, JSON.stringify(pump)).toBeLessThan(SLOW_MS);
    }

    test("throws nothing but a failure, and is quick on long hostile text", async () => {
      await holds(fc.property(textOf(pieces), attempt), 100);
      const pumps = fc.tuple(textOf(pieces, 0, 2), textOf(pieces, 1, 3), textOf(pieces, 0, 2));
      await holds(
        fc.property(pumps, (pump) => isQuick(pump, Math.min(length, 6000))),
        5,
      );
      for (const pump of hardest) isQuick(pump, length);
    });
  },
);

test("a verb is read back with the arguments that it was written with", async () => {
  const objects = fc
    .dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 }))
    .map((value) => JSON.stringify(value));
  await holds(
    fc.property(objects, fc.constantFrom(0, 2), (json, indent) => {
      const [verb, ...others] = verbsIn(
        `Now:\n\n/mcp:docs:search ${JSON.stringify(JSON.parse(json), null, indent)}\n`,
      );
      expect([verb.tool, JSON.stringify(verb.arguments), others]).toEqual(["search", json, []]);
    }),
    100,
  );
});

test("a mirrored header is plain ASCII, and is read back as it was", async () => {
  await holds(
    fc.property(textOf(PARSERS["mirrored headers"].pieces), (text) => {
      expect(encodeHeader(text)).toMatch(/^[\t -~]+$/);
      expect(decodeHeader(encodeHeader(text))).toBe(text);
    }),
  );
});

test("a header template that is accepted fills in with the fields that it names, whose text stays text", async () => {
  const values = textOf(["a", " ", ":", "{a}", "{b}", "{base64:a:b}", "{", "}"], 1, 4);
  await holds(
    fc.property(values, (value) => {
      const template = `X-Key: ${value}`;
      if (templateProblem(template)) return;
      const fields = Object.fromEntries(fieldsInTemplate(template).map((name) => [name, "$&{z}"]));
      const pair = btoa("$&{z}:$&{z}");
      const expected = value
        .trim()
        .replaceAll("{base64:a:b}", pair)
        .replace(/\{a*b?\}/g, () => "$&{z}");
      expect(fillTemplate(template, fields).headers).toEqual({ "x-key": expected });
    }),
  );
});

test("redacted JSON is JSON without the secret, however often it was escaped", async () => {
  const rest = textOf(['"', "\\", " ", "\n", "{", "]", ",", "a"]);
  await holds(
    fc.property(rest, fc.nat(2), (text, times) => {
      let json = JSON.stringify({ password: `${text}hunter2${text}`, after: 1 });
      for (let at = 0; at < times; at += 1) json = JSON.stringify(json);
      let read = redact(json);
      for (let at = 0; at <= times; at += 1) read = JSON.parse(read);
      expect(read).toEqual({ password: "[redacted]", after: 1 });
    }),
  );
});

test("any OpenAPI operation is left out for a reason, or is a tool whose argument names every model takes", async () => {
  const keywords = "$ref name in schema content application/json properties items allOf required enum".split(
    " ",
  );
  const leaves = fc.constantFrom("#/node", "#/paths", "#/%", "#", "query", "header", "名", "", true, 1, null);
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 4 },
      leaves,
      fc.array(tie("node"), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom(...keywords), tie("node"), { maxKeys: 4 }),
    ),
  }));
  const parameter = fc.record({ name: textOf(["名", "前"], 0, 6), in: fc.constant("query"), schema: node });
  const parameters = fc.array(fc.oneof({ arbitrary: parameter, weight: 40 }, node), {
    maxLength: 30,
    size: "max",
  });
  await holds(
    fc.property(node, fc.record({ parameters, requestBody: fc.option(node) }), (node, post) => {
      const warn = (warning: string) => expect(warning).toContain("not in the document");
      for (const [, { inputSchema }] of toolsIn({ node, paths: { "/": { post } } }, warn))
        for (const name of Object.keys(inputSchema.properties)) expect(name).toMatch(/^[\w.-]{1,64}$/);
    }),
    200,
  );
});

/** The refs that a push would move, read as gitprotocol-pack(5) says. Undefined if it breaks that grammar. */
function refsPushedBy(body: Buffer): string[] | undefined {
  const refs: string[] = [];
  for (let rest = body.toString("latin1"); !rest.startsWith("0000"); ) {
    const length = /^[\da-f]{4}/i.test(rest) ? Number.parseInt(rest.slice(0, 4), 16) : 0;
    const command = /^(?:[\da-f]{40} [\da-f]{40}|[\da-f]{64} [\da-f]{64}) ([^\0]+)/.exec(
      rest.slice(4, length),
    );
    if (!command) return undefined;
    refs.push(command[1]);
    rest = rest.slice(length);
  }
  return refs;
}

test("a push gets through if it is as Git writes one to the ticket's branch, and never if it could move another", async () => {
  const OWN = "refs/heads/fix";
  const ref = fc.constantFrom(OWN, OWN, OWN, "refs/heads/main", `${OWN}2`, `${OWN}\n`, `${OWN} `);
  const command = fc.record({ ref, hash: fc.constantFrom(40, 64) });
  const edit = fc.record({
    at: fc.oneof(fc.nat(5), fc.nat(300)),
    removed: fc.nat(4),
    added: fc.constantFrom("", "0", "0000", "a", " ", "\n", "\0", "\ufeff", "74  ", "é"),
    // Either the finished bytes are damaged, or the first line is before its length is counted.
    inLine: fc.boolean(),
  });
  await holds(
    fc.property(
      fc.array(command, { minLength: 1, maxLength: 2 }),
      fc.option(edit, { freq: 3 }),
      (commands, edit) => {
        const edited = (text: string) =>
          text.slice(0, edit.at) + edit.added + text.slice(edit.at + edit.removed);
        const lines = commands.map(({ ref, hash }, at) => {
          const whole = `${"a".repeat(hash)} ${"b".repeat(hash)} ${ref}${at === 0 ? "\0 report-status " : ""}`;
          const line = at === 0 && edit?.inLine ? edited(whole) : whole;
          return (Buffer.byteLength(line) + 4).toString(16).padStart(4, "0") + line;
        });
        const text = `${lines.join("")}0000PACK`;
        const body = Buffer.from(edit && !edit.inLine ? edited(text) : text);

        if (keepsTo("fix", body)) expect(refsPushedBy(body)).toEqual([OWN]);
        if (!edit) expect(keepsTo("fix", body)).toBe(commands.length === 1 && commands[0].ref === OWN);
      },
    ),
    5000,
  );
});

test("a job's log is read back without the times and colours that were put in", async () => {
  const lines = fc.array(textOf(["a", "[", "1", "m", " b", "Z"], 1), { minLength: 1 });
  await holds(
    fc.property(lines, fc.constantFrom("\n", "\r\n"), (lines, end) => {
      const log = lines.map((line) => `2026-01-02T03:04:05.678Z \u001b[36;1m${line}\u001b[0m${end}`);
      expect(plainLines(log.join(""))).toEqual(lines);
    }),
    100,
  );
});

test("what was typed in Slack is read back, and Telegram is sent no bare sign", async () => {
  await holds(
    fc.property(textOf(PARSERS["Slack's markup"].pieces), (text) => {
      const sent = `<@U1> ${escapeMarkup(text)} <mailto:a@b.c|a@b.c>`;
      expect(typed({ channel: { botId: "U1" } }, sent)).toBe(`${text} a@b.c`.trim());
    }),
  );
  await holds(
    fc.property(textOf(PARSERS["Telegram's markup"].pieces), (text) => {
      expect(styled(text).replace(/<\/?b>|<a href="[^"<>]*">|<\/a>|&#?\w+;/g, "")).not.toMatch(/[<>&]/);
      expect(styled(styled(text))).toBe(styled(text));
    }),
  );
});

test("a path that is accepted stays inside its folder", async () => {
  await holds(
    fc.property(textOf(PARSERS["files' paths"].pieces, 1, 5), (text) => {
      const { data: path } = filePath.safeParse(text);
      if (path !== undefined) expect(posix.resolve("/folder", path)).toBe(`/folder/${path}`);
    }),
  );
});

test("a JSON pointer finds the member that it was written for", async () => {
  await holds(
    fc.property(textOf(["a", "/", "~", "0", "1", "%", "+", "&", "=", " ", "é"]), (name) => {
      const step = encodeURIComponent(name.replaceAll("~", "~0").replaceAll("/", "~1"));
      expect(resolve({ a: { [name]: "found" } }, `#/a/${step}`)).toBe("found");
    }),
  );
});

test("a mistake in a JSON document has the same place however the document arrives", async () => {
  const lines = fc.array(fc.constantFrom('"é",\n', '"é",\r\n'));
  const documents = lines.chain((lines) =>
    fc.tuple(fc.constant(lines), cutUp(`{"a": [${lines.join("")}\n 1,]}`)),
  );
  await holds(
    fc.property(documents, ([lines, pieces]) => {
      const note = ` It was read up to line ${lines.length + 2}, column 4.`;
      expect(() => pieces.forEach(jsonReader().write)).toThrow(expect.objectContaining({ note }));
    }),
    200,
  );
});

test("an archive gives its files back, and a damaged one gives files or a failure", async () => {
  const files = new Map([["a/b.txt", Buffer.from("text ".repeat(20))]]);
  const tar = await pack(files);
  const archives = [tar, gzipSync(tar), zipSync(Object.fromEntries(files))];
  for (const archive of archives)
    expect(Buffer.from((await unpack(archive, 1)).files.get("a/b.txt"))).toEqual(files.get("a/b.txt"));
  const damage = fc.array(fc.tuple(fc.nat(600), fc.nat(255)), { minLength: 1, maxLength: 4 });
  await holds(
    fc.asyncProperty(fc.constantFrom(...archives), damage, async (archive, damage) => {
      const bytes = Uint8Array.from(archive);
      for (const [at, byte] of damage) bytes[at % bytes.length] = byte;
      await unpack(bytes, 1).catch((error) => expect(error).toBeInstanceOf(Failure));
    }),
    200,
  );
});
