// The command's own readers of what other programs print. The server's are in test/core/parsers.ts.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Failure } from "../../../cli/failure.ts";
import { abilities } from "../../../cli/runner/abilities.ts";
import { Refusal } from "../../../cli/runner/ability.ts";
import { readTranscript } from "../../../cli/runner/agents/claude-output.ts";
import { inside } from "../../../cli/runner/agents/inside.ts";
import { readConfig } from "../../../cli/runner/config.ts";
import { changesBetween } from "../../../cli/runner/git/folder.ts";
import { commit, log, moveHead } from "../../../cli/runner/git/history.ts";
import { openRepository } from "../../../cli/runner/git/repository.ts";
import { readLines } from "../../../cli/runner/lines.ts";
import { openMachine } from "../../../cli/runner/machine.ts";
import { parseMessage } from "../../../cli/runner/mcp-process.ts";
import { holds, textOf } from "../../support/property.ts";
import { temporaryFolder } from "../support/cleanup.ts";

const MEGABYTE = 1024 * 1024;

async function linesIn(chunks: Iterable<Buffer>) {
  const stream = Readable.from(chunks, { objectMode: false });
  const lines: string[] = [];
  readLines(
    stream,
    (line) => lines.push(line),
    () => lines.push("too long"),
  );
  await once(stream, "close");
  return lines;
}

test("a process's lines are read as they were written, wherever its bytes are cut", async () => {
  const lines = fc.array(textOf(["a", " ", "é", "😀", "\u2028", "\u2029"], 1));
  const ends = fc.constantFrom("\n", "\r\n", "\r");
  await holds(
    fc.asyncProperty(
      lines,
      ends,
      fc.boolean(),
      fc.integer({ min: 1, max: 9 }),
      async (lines, end, isEnded, size) => {
        const bytes = Buffer.from(
          lines.map((line, at) => (isEnded || at < lines.length - 1 ? line + end : line)).join(""),
        );
        const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
          bytes.subarray(at * size, (at + 1) * size),
        );
        expect(await linesIn(chunks)).toEqual(lines);
      },
    ),
  );
});

test("a line may have 32 MB, and is read in linear time", async () => {
  const chunks = new Array(32 * 1024).fill(Buffer.alloc(1024, "a"));
  const start = Date.now();

  expect((await linesIn(chunks)).map(({ length }) => length)).toEqual([32 * MEGABYTE]);
  expect(await linesIn([...chunks, Buffer.from("a\nb\n")])).toEqual(["too long"]);
  expect(Date.now() - start).toBeLessThan(10_000);
});

test("a server's message is written back with its numbers as they came", async () => {
  await holds(
    fc.property(fc.stringMatching(/^-?(0|[1-9]\d{0,20})(\.\d{1,20})?([eE][+-]?\d{1,3})?$/), (number) => {
      const text = `{"id":${number},"result":{"a":[${number},"${number}"]}}`;
      expect(JSON.stringify(parseMessage(text))).toBe(text);
    }),
  );
});

test("Claude Code's messages are counted once each, among any other lines", async () => {
  const said = fc.record({ id: fc.nat(3), text: fc.string({ unit: "binary", minLength: 1 }) });
  const typed = fc.record({
    type: fc.constantFrom("system", "assistant", "user", "result"),
    message: fc.record({ content: fc.jsonValue() }),
  });
  const noise = fc.oneof(
    fc.string(),
    fc.json(),
    typed.map((event) => JSON.stringify(event)),
  );
  await holds(
    fc.property(fc.array(fc.tuple(noise, said), { minLength: 1 }), (events) => {
      const replies: string[] = [];
      let input = 0;
      const { read } = readTranscript({
        log: (kind, text) => kind === "assistant" && replies.push(text),
        spend: (spending) => (input = spending.input),
      });
      for (const [noise, { id, text }] of events) {
        const message = {
          id: `${id}`,
          model: "a",
          content: [{ type: "text", text }],
          usage: { input_tokens: 7 },
        };
        read(noise);
        read(JSON.stringify({ type: "assistant", message }));
      }
      expect(replies).toEqual(events.map(([, { text }]) => text));
      expect(input).toBe(7 * new Set(events.map(([, { id }]) => id)).size);
    }),
    200,
  );
});

test("a path is refused, or stays in the working folder and out of Git's", async () => {
  const folder = temporaryFolder();
  await holds(
    fc.asyncProperty(textOf(["a", "/", ".", "..", ".git", ".GIT", "\\"], 0, 5), async (path) => {
      const target = await inside(folder, path).catch((error) => void expect(error).toBeInstanceOf(Refusal));
      if (!target) return;
      expect(target).toBe(`${folder}/${path}`);
      expect(target.toLowerCase().split("/")).not.toContain(".git");
    }),
  );
});

test("any config file is read, or refused with a failure", async () => {
  const path = join(temporaryFolder(), "runner.yaml");
  const pieces = 'servers:¦env:¦ a:¦ ¦\n¦- ¦[¦]¦{¦}¦&x ¦*x¦<<: ¦"¦\u00a0¦command: a'.split("¦");
  await holds(
    fc.property(textOf(pieces), (text) => {
      writeFileSync(path, text);
      try {
        readConfig(path, abilities);
      } catch (error) {
        expect(error).toBeInstanceOf(Failure);
      }
    }),
    300,
  );
});

test("what Git prints of changes and commits is read back, whatever their names", async () => {
  const [own, folder] = [temporaryFolder(), temporaryFolder()];
  const machine = openMachine({ folder: temporaryFolder(), env: {}, pass_env: [] }, {});
  await (await machine.spawn("git", ["init", "--quiet", "--bare", own], { cwd: own })).exited;
  const checkout = { author: "worker", main_branch: "main", working_branch: "main", withheld: "^$" };
  const repository = await openRepository(machine, checkout, new AbortController().signal, { own, folder });
  const { git } = repository;
  const [blob, empty] = [await git(["hash-object", "-w", "--stdin"]), await git(["mktree"])];
  const names = fc.uniqueArray(textOf(["A", "M", " ", "\n", "\t", '"', "\\", "é"], 1, 4), { minLength: 1 });
  await holds(
    fc.asyncProperty(names, textOf(["a", " b", "%n", "\tc", "é", "\u2028"], 1), async (names, words) => {
      const tree = await git(
        ["mktree", "-z"],
        names.map((name) => `100644 blob ${blob}\t${name}\0`).join(""),
      );
      const sha = await commit(repository, tree, [], `Add${words}\n\nBecause.`);
      await moveHead(repository, sha);

      const added = names.toSorted().map((path) => ({ path, status: "added" }));
      expect(await changesBetween(repository, empty, tree)).toEqual(added);
      expect(await log(repository, 1)).toMatchObject([{ sha, author: "worker", message: `Add${words}` }]);
    }),
    20,
  );
});
