import { expect, test } from "vitest";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newShop } from "./shop.ts";

const parent = (digit: string) => `00-${digit.repeat(32)}-${digit.repeat(16)}-01`;

test("a REST API gets the trace context in _meta as headers, or else the caller's own", async () => {
  const { team, api } = await newShop();
  const client = rpcClient(team, { headers: { traceparent: parent("1") } });
  const received = async (_meta: object) => {
    await client.request("tools/call", { name: "shop__order", _meta });
    return api.requests.at(-1).headers.traceparent;
  };

  expect(await received({ traceparent: parent("2") })).toBe(parent("2"));
  expect(await received({})).toBe(parent("1"));
  expect(await received({ traceparent: "no\r\nheader: this" })).toBe(parent("1"));
});
