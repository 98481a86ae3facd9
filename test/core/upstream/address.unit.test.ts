import { expect, test } from "vitest";
import { isPrivateAddress } from "../../../core/upstream/address.ts";

test.each([
  ...["localhost", "LOCALHOST.", "app.localhost", "intranet", "printer.local", "db.internal"],
  ...["127.0.0.1", "127.1", "0x7f.1", "2130706433", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1"],
  ...["169.254.1.1", "100.64.0.1", "[::1]", "[::]", "[::ffff:127.0.0.1]", "[fd00::1]", "[fe80::1]"],
])("%s is private", (host) => expect(isPrivateAddress(`http://${host}:8080/mcp`)).toBe(true));

test.each(["example.com", "localhost.example.com", "172.32.0.1", "[2600::1]"])("%s is public", (host) =>
  expect(isPrivateAddress(`https://${host}/mcp`)).toBe(false),
);
