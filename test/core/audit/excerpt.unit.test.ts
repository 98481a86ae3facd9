import * as fc from "fast-check";
import { expect, test } from "vitest";
import { excerpt, excerptJson } from "../../../core/audit/excerpt.ts";
import { parseJson } from "../../../core/json.ts";

const kept = (value: unknown) => JSON.parse(excerptJson(value));
const filler = "a1B2c3D4e5".repeat(4);

test.each([
  "password",
  "db_password",
  "apiKey",
  "X-API-Key",
  "access_token",
  "token",
  "client_secret",
  "Authorization",
  "Set-Cookie",
  "AWS_SECRET_ACCESS_KEY",
  "private_key",
  "login_code",
  "otp",
  "credentials",
])("%s is redacted at any depth, whatever it holds", (name) => {
  const args = { list: [{ [name]: "hunter2" }, { [name]: 4711 }, { [name]: { inner: ['hun"}ter2'] } }] };
  const redacted = { list: Array(3).fill({ [name]: "[redacted]" }) };
  expect(kept(args)).toEqual(redacted);
  expect(JSON.parse(excerpt(JSON.stringify(args, null, 2), 4096))).toEqual(redacted);
});

test.each([
  { max_tokens: 100, input_tokens: 5, token_count: 7, tokenizer: "bpe" },
  { page_token: "CAUQAA", nextPageToken: "abc", key: "PROJ-1", sort_key: "name", author: "me" },
  { code: "const token = getToken();\nfunction login(password: string) { if (secret == 1) return; }" },
  { code: "api_key = os.environ['KEY']" },
  { code: 404, status_code: 123456, error: { code: -32602 }, address: { code: "94103" } },
  { code: "rate_limit_exceeded_for_project" },
  { text: "The bearer of the task-management-and-planning-board token is unknown", spin: 1 },
  { branch: "task-2027-01-02-rename-the-columns", table: "network_test_results_by_region" },
  { password: null, use_token: true },
])("innocent arguments stay as they are: %j", (args) => {
  expect(kept(args)).toEqual(args);
  expect(excerpt(JSON.stringify(args), 4096)).toBe(JSON.stringify(args));
});

test.each(["482913", 482913, "482 913", "WDJB-MJHT"])("the login code %s is a secret", (code) => {
  expect(kept({ code })).toEqual({ code: "[redacted]" });
  expect(excerpt(JSON.stringify({ code }), 100)).toBe('{"code":"[redacted]"}');
});

test("a value is redacted when the name beside it says so", () => {
  expect(
    kept([
      { name: "DB_PASSWORD", value: "hunter2" },
      { name: "DB_HOST", value: "db" },
    ]),
  ).toEqual([
    { name: "DB_PASSWORD", value: "[redacted]" },
    { name: "DB_HOST", value: "db" },
  ]);
});

test("JSON inside strings is redacted and stays JSON, however often it was escaped", async () => {
  await fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom(...'\\"{}x\n'), minLength: 1 }),
      fc.nat(3),
      (secret, times) => {
        const wrapped = (password: string) => {
          let text = JSON.stringify({ password, after: "stays" });
          for (let level = 0; level < times; level++) text = JSON.stringify({ body: text });
          return { text };
        };
        expect(kept(wrapped(secret))).toEqual(wrapped("[redacted]"));
      },
    ),
  );
});

test.each([
  ...["ghp_", "github_pat_", "sk-ant-api03-", "sk_live_", "xoxb-", "glpat-", "AIza", "patchbay_mcp_"].map(
    (prefix) => [`use ${prefix}${filler} here`, "use [redacted] here"],
  ),
  [`id AKIA${"A1".repeat(8)}.`, "id [redacted]."],
  [`jwt eyJ${filler}.eyJ${filler}.${filler} ok`, "jwt [redacted] ok"],
  [`-----BEGIN RSA PRIVATE KEY-----\n${filler}\n-----END RSA PRIVATE KEY----- ok`, "[redacted] ok"],
  [`"a\\nsk-${filler}\\nghp_${filler}"`, '"a\\n[redacted]\\n[redacted]"'],
  [`sent Bearer ${filler}`, "sent Bearer [redacted]"],
  ["Authorization: Basic dTpw\nAccept: */*", "Authorization: [redacted]\nAccept: */*"],
  ["Cookie: a=1; session=2\nHost: h", "Cookie: [redacted]\nHost: h"],
  ["postgres://app:hunter2@db/main", "postgres://app:[redacted]@db/main"],
  ["/cb?access_token=abc&page=2", "/cb?access_token=[redacted]&page=2"],
  ["DB_PASSWORD=correct.horse npm start", "DB_PASSWORD=[redacted] npm start"],
  ["DB_PASSWORD=a&b(c;d\nHOST=db", "DB_PASSWORD=[redacted]\nHOST=db"],
  ["login --password hunter2 --user me", "login --password [redacted] --user me"],
  ["{'password': 'two words'}", "{'password': '[redacted]'}"],
  ["Your login code is 482913.", "Your login code is [redacted]."],
  ['{"a":1,"password":"cut sho', '{"a":1,"password":"[redacted]'],
])("a secret in text is redacted: %s", (text, redacted) => {
  expect(excerpt(text, 4096)).toBe(redacted);
});

test("a secret that lies across the cut leaves no stump", () => {
  for (let before = 4070; before < 4096; before++) {
    const cut = excerpt(`${"x".repeat(before)} ghp_${filler} ${"y".repeat(9000)}`, 4096);
    expect(cut).toHaveLength(4096);
    expect(cut).toMatch(/…\[cut\]$/);
    expect(cut).not.toContain("ghp_");
  }
});

test("text that just fits is not marked", () => {
  expect(excerpt("x".repeat(4096), 4096)).toBe("x".repeat(4096));
});

test("numbers keep their digits", () => {
  const json = '{"id":9007199254740993,"list":[1.0,-0,1e400]}';
  expect(excerptJson(parseJson(json))).toBe(json);
});

test("a long argument is cut and the ones after it are kept", () => {
  const { file, path } = kept({ file: "x".repeat(8_000_000), path: "a.txt" });
  expect(file).toMatch(/^x{32762}…\[cut\]$/);
  expect(path).toBe("a.txt");
});

test.each([
  ["deep", () => JSON.parse(`${"[".repeat(3000)}${"]".repeat(3000)}`)],
  ["long", () => Array(1_000_000).fill(0)],
  ["wide", () => Object.fromEntries(Array.from({ length: 100_000 }, (_, n) => [`k${n}`, n]))],
  ["escaped", () => Array(10).fill("\0".repeat(100_000))],
  ...['password:"', "password=[", "token: \\", "://a:", "sk-", "eyJ-", "code="].map((piece) => [
    `repeated ${piece}`,
    () => Array(10).fill(piece.repeat(100_000)),
  ]),
])("a huge value stays small, valid and marked: %s", (_kind, make) => {
  const json = excerptJson(make());
  expect(json.length).toBeLessThan(270_000);
  expect(JSON.stringify(JSON.parse(json))).toContain("…[cut]");
});
