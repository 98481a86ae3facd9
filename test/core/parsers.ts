// The readers of outside text that are Patchbay's own, or that it puts in front of a library. The runner's are in
// test/e2e/runner/readers.test.ts. The scanner that edits a streamed result is in protocol/edit-strings.unit.test.ts.
import { parseGrant } from "../../core/access/grammar.ts";
import { excerpt } from "../../core/audit/excerpt.ts";
import { type Arrival, commandIn } from "../../core/channels/commands.ts";
import { typed } from "../../core/channels/slack.ts";
import { split as splitMessage } from "../../core/channels/split.ts";
import { styled } from "../../core/channels/telegram.ts";
import { problemIn } from "../../core/cloud/aws/client.ts";
import { logId } from "../../core/cloud/google/logs.ts";
import { variablesIn } from "../../core/compatibility/checks.ts";
import { readFile } from "../../core/configuration/file.ts";
import { fill } from "../../core/events/template.ts";
import * as figma from "../../core/figma/links.ts";
import { SECRET_PATH } from "../../core/files/secret-paths.ts";
import { filePath } from "../../core/folders/folder.ts";
import { sessionProfile } from "../../core/gateway/client-profile.ts";
import { fits, patternOf, qualify, unqualify } from "../../core/gateway/resources/uris.ts";
import { termsOf } from "../../core/gateway/search/vocabulary.ts";
import { keepsTo } from "../../core/github/git-proxy.ts";
import { plainLines } from "../../core/github/logs.ts";
import { entriesIn } from "../../core/import/client-file.ts";
import { remoteOf } from "../../core/import/entry.ts";
import { separateSecrets } from "../../core/import/secrets.ts";
import { parseJson } from "../../core/json.ts";
import { resolve } from "../../core/json-pointer.ts";
import { fillIn } from "../../core/loops/rules.ts";
import { isSafeRedirect, redirectMatches } from "../../core/oauth/redirects.ts";
import { toolsIn } from "../../core/openapi/tools.ts";
import { toValue } from "../../core/policy/rules/values.ts";
import { decodeHeader, encodeHeader } from "../../core/protocol/mirror.ts";
import { sseReader } from "../../core/protocol/sse.ts";
import { mentionsIn } from "../../core/rooms/mentions.ts";
import { cronExpression, nextFire } from "../../core/schedules/timetable.ts";
import { PASS } from "../../core/schedules/validation.ts";
import { redact } from "../../core/secrets.ts";
import { parseSkill } from "../../core/skills/parse.ts";
import { readManifest } from "../../core/systems/manifest.ts";
import { oddSpaceNote } from "../../core/text-place.ts";
import { isPrivateAddress } from "../../core/upstream/address.ts";
import { masked, maskOf } from "../../core/upstream/mask.ts";
import { resultScanner } from "../../core/upstream/result-scanner.ts";
import { withoutEndSlash } from "../../core/url.ts";
import { fieldsInTemplate, fillTemplate, templateProblem } from "../../core/vault/template.ts";
import { echoesOf, verbsIn } from "../../core/verb/parse.ts";
import { drawingOf } from "../../workers/console/canvas/diagram/diagram.tsx";
import { Html } from "../../workers/console/canvas/html.tsx";
import { Markdown } from "../../workers/console/ui/markdown.tsx";

/** A text that starts so, goes on with as many of `unit` as fit, and ends so. `§` in the unit counts upwards. */
export type Pump = [start: string, unit: string, end: string];

interface Parser {
  read(text: string): unknown;
  /** The tokens of its grammar. */
  pieces: string[];
  /** The length of the hostile texts, at which quadratic time would be many seconds, or else the most that it is given. */
  length?: number;
  /** Those that are hardest on it. */
  hardest?: Pump[];
}

export function pumped([start, unit, end]: Pump, length: number) {
  const count = Math.floor((length - start.length - end.length) / unit.replace("§", "00000").length);
  const units = unit.includes("§")
    ? Array.from({ length: count }, (_, at) => unit.replace("§", String(at))).join("")
    : unit.repeat(count);
  return start + units + end;
}

const split = (pieces: string) => pieces.split("¦");
const JSON_PIECES = split('{¦}¦[¦]¦"¦:¦,¦\\¦\\u¦ ¦\n¦1¦0¦.¦-¦e¦a');
const YAML = split('a¦k§: 1\n¦: ¦- ¦? ¦\n¦ ¦[¦]¦{¦}¦,¦"¦&x ¦*x¦<<: ¦|¦!!set ¦#¦\u00a0');
const DIAGRAM = split("a¦n§¦ ¦\n¦;¦-¦.¦:¦-->");
const mask = maskOf(['a/b "c\\d', "//////"]);

/** What is not JSON is the caller's to refuse. */
function asJson(text: string) {
  try {
    return parseJson(text);
  } catch {
    return null;
  }
}

export const PARSERS: Record<string, Parser> = {
  grants: { read: parseGrant, pieces: split("a¦t§+¦@¦+¦,¦%¦%2¦%41¦ ¦read¦-¦\ud800") },
  "event streams": {
    read: (text) => sseReader()(text),
    pieces: split("data¦event¦id¦retry¦:¦ ¦\n¦\r¦1¦a"),
  },
  "large results": {
    read(text) {
      const scanner = resultScanner();
      scanner.feed(`{"result":{${text}`);
      return scanner.outline();
    },
    pieces: [...JSON_PIECES, '"content":[{"text":"', '"k§":1,', "\\u00"],
    hardest: [['"a":', "[", ""]],
  },
  JSON: { read: asJson, pieces: JSON_PIECES },
  "numbers in a rule": {
    read: (text) => toValue(asJson(`[${text.replace(/[^\d.e-]/g, "")}]`)),
    pieces: split("1¦0¦.¦e¦-"),
  },
  "mirrored headers": {
    read: (text) => [encodeHeader(text), decodeHeader(text)],
    pieces: split("=?base64?¦?=¦a¦ ¦\t¦é¦\n"),
  },
  "header templates": {
    read: (text) => [templateProblem(text), fieldsInTemplate(text), fillTemplate(text, { a: "b" })],
    pieces: split("X-A¦:¦ ¦{¦}¦a¦base64:¦\n¦\r¦-¦__proto__"),
  },
  "event templates": {
    read: (text) => fill(text, { a: { a: "b" } }),
    pieces: split("{{¦}}¦payload¦.¦a¦ ¦{¦length¦__proto__"),
  },
  verbs: {
    read: (text) => verbsIn(text).map(echoesOf([text.slice(0, 10_000)])),
    pieces: split('/mcp:a:b¦/mcp:a:b {\n¦ /mcp:a:b {\n¦a¦:¦ ¦\n¦{¦}¦"¦`¦```¦> ¦- ¦<!--¦[a]: '),
  },
  redaction: {
    read: (text) => [redact(text), excerpt(text, 32_768)],
    pieces: split(
      "token¦code¦Bearer ¦-----BEGIN PRIVATE KEY-----¦sk-¦eyJ¦://¦cookie¦--token ¦=¦:¦\"¦'¦\\¦ ¦{¦[¦a¦A¦1¦.¦@",
    ),
    hardest: [
      ["cookie", "\\", ":"],
      ["token=", "[", ""],
    ],
  },
  masking: { read: (text) => masked(text, mask), pieces: split("a¦/¦\\¦u002f¦%2F¦b¦ ") },
  "resource URIs": {
    read: (text) => [unqualify(text), unqualify(qualify("docs", text))],
    pieces: split("a¦:¦//¦.¦-¦.patchbay¦/¦+"),
  },
  mentions: { read: mentionsIn, pieces: split("@¦a¦n§ @¦.¦-¦_¦ ") },
  "search terms": { read: termsOf, pieces: split("a¦A¦s¦1¦_¦ ¦é¦ing") },
  cron: {
    read: (text) =>
      cronExpression.safeParse(text).success &&
      nextFire({ cronExpression: text, timezone: "Europe/Berlin" }, 0),
    pieces: split("* ¦* * ¦0 0 ¦31 2 ¦*¦/¦-¦,¦0¦1¦99¦L¦W¦#¦?¦ ¦@daily¦MON"),
    length: 200,
  },
  manifests: {
    read: readManifest,
    pieces: [...YAML, "```", "name: a\nagents:\n", " a§: {template: blank}\n"],
    hardest: [
      ["", "k§: 1\n", ""],
      ["", "[", ""],
      ["a: &x 1\nb: [", "*x,", "]"],
      ["&x [*x]", " ", ""],
    ],
  },
  "configuration files": {
    read: readFile,
    pieces: [...YAML, "servers:\n", "- name: a\n"],
    hardest: [
      ["", "k§: 1\n", ""],
      ["", "- ", ""],
    ],
  },
  skills: {
    read: (text) => parseSkill(new Map([["SKILL.md", Buffer.from(`---\n${text}\n---\n`)]]), "a"),
    pieces: [...YAML, "description: a", "description: a\nallowed-tools: a", "argument-hint: [", "(", "---"],
    length: 99_000,
    hardest: [
      ["description: a", " ", "a"],
      ["description: a\nallowed-tools: ", "a(", ""],
      ["", "]", ""],
    ],
  },
  "clients' files": {
    read: entriesIn,
    pieces: [...JSON_PIECES, '{"servers":', "/*", "//", '"k§":1,'],
    hardest: [["", "[", ""]],
  },
  "clients' entries": {
    read: (text) => separateSecrets(remoteOf({ url: "https://example.com/mcp", headers: { "X-Key": text } })),
    pieces: split("}¦$¦${¦{¦<¦%¦:-¦env:¦ ¦a¦A¦your_¦Bearer "),
    length: 16_000,
    hardest: [
      ["${", " ", ""],
      ["${", ":-", ""],
      ["", "your-", ""],
    ],
  },
  "clients' addresses": {
    read: (text) =>
      separateSecrets(remoteOf({ command: "npx", args: ["mcp-remote", `https://example.com/${text}`] })),
    pieces: split("}¦${¦{¦<¦%¦?¦&¦=¦key¦k§=a&¦a¦/¦#"),
  },
  "OpenAPI paths": {
    read: (text) => [...toolsIn({ paths: { [`/${text}`]: { get: {} } } }, () => {})],
    pieces: split("{¦}¦/¦a¦é¦{a§}¦."),
    hardest: [["", `{${"a".repeat(50)}§}`, ""]],
  },
  "commands to a bot": {
    read: (text) => commandIn({ message: { text } } as Arrival),
    pieces: split("/¦login¦login ¦ ¦\n¦@¦a¦1¦on"),
    hardest: [["login ", "@", " a"]],
  },
  "Figma links": {
    read: (text) => Object.values(figma).map((field) => field.safeParse(text)),
    pieces: split("https://figma.com¦/design/¦/branch/¦/team/¦?node-id=¦1¦-¦:¦;¦I¦a¦%"),
    length: 2000,
  },
  "a Git push": {
    read: (text) => keepsTo("fix", Buffer.from(text)),
    pieces: [...split("0000¦0068¦ffff¦a¦ ¦refs/heads/fix¦\0¦\n"), `${"a".repeat(40)} `],
    hardest: [[`ffff${"a".repeat(40)} ${"a".repeat(40)} `, "a", ""]],
  },
  "a job's log": {
    read: plainLines,
    pieces: split("2026-01-02T¦03:04:05.6¦Z ¦\u001b[¦1;¦m¦\r¦\n¦ ¦a"),
    hardest: [["", "\u001b[1", ""]],
  },
  "Slack's markup": {
    read: (text) => typed({ channel: { botId: "U1" } }, text),
    pieces: split("<¦>¦<mailto:¦<https:¦|¦<@U1>¦&amp;¦&lt;¦a¦ "),
    hardest: [["", "<https:a|", ""]],
  },
  "Telegram's markup": {
    read: styled,
    pieces: split('<¦>¦&¦<b>¦</b>¦<a href="https:¦">¦</a>¦&#¦1¦;¦&lt;¦a'),
    hardest: [["", '<a href="https:', ""]],
  },
  "long messages": { read: (text) => splitMessage(text, 4000), pieces: split("a¦ ¦\n¦😀") },
  "AWS's errors": {
    read: (__type) => problemIn({ text: JSON.stringify({ __type }), headers: new Headers() }),
    pieces: split("a¦#¦:¦\n"),
    hardest: [["", "a", ""]],
  },
  "Google's log names": { read: logId, pieces: split("/logs/¦/¦a¦%¦%2F¦%ff") },
  ".env files": {
    read: variablesIn,
    pieces: split("export ¦A¦=¦ ¦\t¦\n¦#"),
    hardest: [["", " \n", ""]],
  },
  "files' paths": {
    read: (text) => [filePath.safeParse(text), SECRET_PATH.test(text)],
    pieces: split("a¦/¦.¦./¦..¦\\¦c:¦.env¦.pem¦\0¦\ud800"),
    hardest: [["", "/.env.", "/"]],
  },
  "session ids": {
    read: (text) => sessionProfile(`${"a".repeat(36)}.${Buffer.from(text).toString("base64url")}`),
    pieces: [...JSON_PIECES, "null", '{"name":', '{"capabilities":', '{"sampling":'],
  },
  "URI templates": {
    read: (text) => fits(patternOf(text.slice(0, 2000)), text),
    pieces: split("a¦/¦{¦}¦{a}"),
    hardest: [["", "{a}a", "b"]],
  },
  "JSON pointers": {
    read: (text) => resolve({ a: { a: null } }, `#/${text}`),
    pieces: split("a¦/¦~0¦~1¦%¦%2F¦+¦&¦=¦__proto__"),
  },
  addresses: {
    read: (text) =>
      URL.canParse(`https://a${text}`) && [isPrivateAddress(`https://a${text}`), withoutEndSlash(text)],
    pieces: split("a¦1¦.¦/¦:¦@¦[¦]¦.local"),
    hardest: [
      ["", ".", "a"],
      ["", "/", "a"],
    ],
  },
  "redirect addresses": {
    read: (text) => [isSafeRedirect(text), redirectMatches("http://localhost/a", text)],
    pieces: split("http://¦localhost¦app:¦:¦1¦/¦a¦@¦#¦\\¦ "),
  },
  verdicts: {
    read: (text) => PASS.test(text),
    pieces: split('pass¦json¦status¦_¦"¦: ¦`¦a'),
    hardest: [["json", " ", "a"]],
  },
  "loops' messages": {
    read: (text) => fillIn(text, 1, "a"),
    pieces: split("{{¦}}¦run¦previous_response¦$&"),
  },
  "invisible spaces": {
    read: oddSpaceNote,
    pieces: split("\u00a0¦\u200b¦ ¦a¦:¦\r¦\n"),
    hardest: [["a", "\u00a0", "a"]],
  },
  Markdown: {
    read: (text) => Markdown({ text }),
    pieces: split("[¦]¦(¦)¦![¦https://a¦*¦`¦```¦> ¦- ¦|¦<¦\n¦a"),
    length: 100_000,
    hardest: [["", "> ", "a"]],
  },
  "HTML on a canvas": {
    read: (html) => Html({ html }),
    pieces: split('<¦>¦</¦<p>¦<table>¦<td ¦<svg>¦<img src="¦<a href="¦class="¦ck-a¦"¦ ¦&¦<!--¦a'),
    length: 100_000,
    hardest: [
      ["", "<b>", ""],
      ['<p class="', "ck-", '!">'],
    ],
  },
  flowcharts: {
    read: (text) => drawingOf(`graph TD\n${text}`),
    length: 19_000,
    pieces: [...DIAGRAM, ...split('[¦]¦(¦"¦|¦&¦--¦==¦subgraph ¦end')],
  },
  "state diagrams": {
    read: (text) => drawingOf(`stateDiagram\n${text}`),
    length: 19_000,
    pieces: [...DIAGRAM, ...split('state ¦"¦[*]¦ {¦}¦<<')],
  },
  "sequence diagrams": {
    read: (text) => drawingOf(`sequenceDiagram\n${text}`),
    length: 19_000,
    pieces: [...DIAGRAM, ...split("->>¦-x¦x¦actor ¦ as ¦note over ¦,¦loop")],
    hardest: [["a", "-x", ";"]],
  },
};
