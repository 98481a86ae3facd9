import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { abilities } from "../../../cli/runner/abilities.ts";
import { readConfig } from "../../../cli/runner/config.ts";

const CONFIG = `
servers:
  chat:
    command: café
    args: [--api, 1.10, --mode, 0755, true]
    env: { CHANNEL: 1234567890123456789 }
ssh: { host: runner.example.com, port: 2222, user: patchbay, authorized_keys: keys }
`;

function sectionsOf(content) {
  const folder = mkdtempSync(join(tmpdir(), "runner-config-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "runner.yaml"), content);
  const { sections } = readConfig(join(folder, "runner.yaml"), abilities);
  return Object.fromEntries([...sections].map(([{ name }, settings]) => [name, settings]));
}

test.each([
  ["UTF-8", CONFIG],
  ["UTF-16, as PowerShell saves it", Buffer.from(`\ufeff${CONFIG.replaceAll("\n", "\r\n")}`, "utf16le")],
])("arguments and variables are kept as they were written, in %s", (_encoding, content) => {
  const { servers, ssh } = sectionsOf(content);

  expect(servers.chat).toMatchObject({
    command: "café",
    args: ["--api", "1.10", "--mode", "0755", "true"],
    env: { CHANNEL: "1234567890123456789" },
  });
  expect(ssh.port).toBe(2222);
});

test.each([true, false])("a switch that is set to %s is read as that", (allow_strangers) => {
  const { agents } = sectionsOf(`agents: { open: { command: cat, allow_strangers: ${allow_strangers} } }`);

  expect(agents.open).toMatchObject({ allow_strangers });
});

test("an argument that YAML takes for a map is refused with its place", () => {
  expect(() => sectionsOf("servers: { chat: { command: x, args: [note: 1] } }")).toThrow(
    "servers.chat.args[0]",
  );
});

test.each([
  ["command: café", "command:\u00a0café", "line 4, column 13"],
  ["command: café", "command: café\u00a0", "line 4, column 18"],
  ["--api, 1.10", "--api,\u00a01.10", "line 5, column 18"],
  ["  chat:", "\u00a0\u00a0chat:", "line 3, column 1"],
])("with %j written %j, the refusal names the no-break space", (right, wrong, place) => {
  expect(() => sectionsOf(CONFIG.replace(right, wrong))).toThrow(`no-break space (U+00A0) at ${place}:`);
});

test("a no-break space in a comment, in quotes or between words is kept", () => {
  const { servers } = sectionsOf('#\u00a0Ours\nservers: { chat: { command: a\u00a0b, args: ["\u00a0"] } }');

  expect(servers.chat).toMatchObject({ command: "a\u00a0b", args: ["\u00a0"] });
});
