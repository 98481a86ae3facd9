import { expect, test } from "vitest";
import { checkDiscovered } from "../../../core/oauth-client/fetch.ts";
import { anonymous } from "../../../core/upstream/upstream.ts";

const check = (server: string, discovered: string) => () =>
  checkDiscovered(anonymous({ name: "docs", url: server }), discovered);

test.each([
  ["https://127.0.0.1/token", "private address"],
  ["https://10.0.0.8/token", "private address"],
  ["https://[::1]/token", "private address"],
  ["https://sso.internal/token", "private address"],
  ["http://login.example.com/token", "does not use https"],
  ["javascript:void(0)", "not a web address"],
])("a public server may not name %s", (address, reason) => {
  expect(check("https://mcp.example.com/mcp", address)).toThrow(reason);
});

test("a private server may name a private or a public address, and a public server a public one", () => {
  expect(check("http://localhost:3000/mcp", "http://127.0.0.1:4000/token")).not.toThrow();
  expect(check("http://localhost:3000/mcp", "https://login.example.com/token")).not.toThrow();
  expect(check("https://mcp.example.com/mcp", "https://login.example.com/token")).not.toThrow();
});
