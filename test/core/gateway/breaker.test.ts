import { expect, test } from "vitest";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newServer, newWorkspace } from "../../support/setup.ts";

async function failingServer(reply: () => Response) {
  const team = await newWorkspace();
  const docs = await newServer(team);
  const call = async () => (await rpcClient(team).call(`${docs.name}__echo`, { text: "up" })).raw;
  const fail = async (times: number) => {
    docs.script["tools/call"] = reply;
    for (let made = 0; made < times; made++) expect(await call()).not.toContain("circuit_open");
    delete docs.script["tools/call"];
  };
  return { team, docs, call, fail };
}

const gone = () => new Response("Bad gateway", { status: 502 });

test("calls to a dead server fail unsent, until one after a pause finds it well", async () => {
  const { team, docs, call, fail } = await failingServer(gone);
  await fail(5);

  const refusal = JSON.parse((await rpcClient(team).call(`${docs.name}__echo`)).text);
  expect(refusal).toMatchObject({ code: "circuit_open", error: expect.stringContaining("HTTP 502") });
  expect(docs.received("tools/call")).toHaveLength(5);

  await scheduler.wait(Date.parse(refusal.retry_at) - Date.now() + 5);
  expect([await call(), await call()]).toEqual([
    expect.stringContaining('"up"'),
    expect.stringContaining('"up"'),
  ]);
});

test("any answer starts the count again", async () => {
  const { team, docs, call, fail } = await failingServer(gone);

  await fail(4);
  await rpcClient(team).call(`${docs.name}__fail`);
  await fail(4);

  expect(await call()).toContain('"up"');
});

test("a server that refuses calls is not taken for dead", async () => {
  const { call, fail } = await failingServer(() => new Response("Bad arguments", { status: 500 }));

  await fail(6);

  expect(await call()).toContain('"up"');
});
