import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { atEnd } from "../e2e/support/cleanup.ts";
import { type Patchbay, STORAGES, startPatchbay } from "../e2e/support/patchbay.ts";
import { ok } from "../support/clients/actor.ts";
import { chunked, endless, silence } from "../support/http/replies.ts";
import { newKey, newServer } from "../support/make.ts";
import { echoing, newEchoServer } from "./support/echo.ts";
import { longestMs, startLoad } from "./support/load.ts";
import { auditedMarks, readAll } from "./support/records.ts";

const TIMEOUT_MS = 3000;
const VICTIMS = 8;
const JSON_TYPE = "application/json";
const EVENTS_TYPE = "text/event-stream";
const LOG_EVENT = `data: {"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"More"}}\n\n`;
const PING_EVENT = `data: {"jsonrpc":"2.0","id":"ping","method":"ping"}\n\n`;

const opening = ({ id }) =>
  `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":{"content":[{"type":"text","text":"`;

/** A body that begins with `start` and then repeats `piece` until the reader leaves. */
function repeating(type: string, start: string, piece: string, pauseMs: number): Response {
  const body = new ReadableStream({
    start: (controller) => controller.enqueue(Buffer.from(start)),
    pull: (controller) => sleep(pauseMs).then(() => controller.enqueue(Buffer.from(piece))),
  });
  return new Response(body, { headers: { "content-type": type } });
}

/** What the server does with every request, for as long as it misbehaves. */
const MISBEHAVIOURS = {
  hangs: silence,
  "resets the connection": () => Response.error(),
  "resets it in mid-reply": (message) => chunked(JSON_TYPE, [opening(message)], "drop"),
  "drips a reply that never ends": (message) => repeating(JSON_TYPE, opening(message), "x", 100),
  "floods with one result": (message) => endless(JSON_TYPE, opening(message)),
  "floods with notifications": () => repeating(EVENTS_TYPE, LOG_EVENT, LOG_EVENT.repeat(2000), 0),
  "floods with requests": ({ id }) =>
    id === "ping" ? silence() : repeating(EVENTS_TYPE, PING_EVENT, PING_EVENT.repeat(2000), 0),
};

describe.for(STORAGES)("on %s storage", (storage) => {
  let patchbay: Patchbay;
  beforeAll(async () => {
    patchbay = await startPatchbay({ storage });
  });

  /** One key calls a sound server and a shaky one, side by side. */
  async function startCalling() {
    const { admin } = patchbay;
    const tools = [{ name: "echo", run: ({ text }) => `Heard ${text}.` }];
    const shaky = await newServer(admin, { kind: "sessions", tools }, { timeout_ms: TIMEOUT_MS });
    const sound = await newEchoServer(admin, { streams: true });
    atEnd(() =>
      Promise.all([shaky, sound].map(({ name }) => admin.delete(`/api/servers/${name}`))).then(shaky.stop),
    );
    const key = await newKey(admin, { grants: [shaky.name, sound.name] });
    const bystanders = startLoad(echoing(key, sound), { loops: 4, pauseMs: 10 });
    const victims = startLoad(echoing(key, shaky), { loops: VICTIMS, pauseMs: 100 });
    await Promise.all([bystanders.succeeds(20), victims.succeeds(VICTIMS)]);

    async function expectNoHarmDone(annotate) {
      await victims.succeeds(VICTIMS);
      await Promise.all([bystanders.stop(), victims.stop()]);
      // Pouring a flood stalls this process, so the other calls are timed in bench/floods.ts instead.
      await annotate(
        `${bystanders.done.length} other calls succeeded, and the slowest failure took ${longestMs(victims.failed)} ms`,
      );
      expect(bystanders.failed).toEqual([]);
      expect(longestMs(victims.failed)).toBeLessThan(10 * TIMEOUT_MS);
      await expect.poll(() => auditedMarks(admin, sound)).toHaveLength(bystanders.done.length);
      const rows = () => readAll(admin, "/api/admin/mcp/calls", "calls", { server: shaky.name });
      const failures = async () =>
        (await rows()).filter(({ outcome }) => /error|timeout|unknown/.test(outcome));
      await expect.poll(failures).toHaveLength(victims.failed.length);
    }
    return { shaky, bystanders, victims, expectNoHarmDone };
  }

  test.for(Object.keys(MISBEHAVIOURS))(
    "a server that %s hurts only its own callers",
    async (how, { annotate }) => {
      const { shaky, bystanders, victims, expectNoHarmDone } = await startCalling();

      shaky.script["*"] = MISBEHAVIOURS[how];
      await Promise.all([victims.fails(VICTIMS), bystanders.succeeds(100)]);
      delete shaky.script["*"];

      await expectNoHarmDone(annotate);
    },
  );

  test("a server that restarts hurts only its own callers, and they are back without a sync", async ({
    annotate,
  }) => {
    const { shaky, bystanders, victims, expectNoHarmDone } = await startCalling();

    await shaky.stop();
    await Promise.all([victims.fails(VICTIMS), bystanders.succeeds(100)]);
    shaky.restart();
    await shaky.start();

    await expectNoHarmDone(annotate);
  });

  test("servers that misbehave at a sync keep their tools, and do not hold up another's", async () => {
    const { admin, runCron } = patchbay;
    const shaky = await Promise.all(Object.values(MISBEHAVIOURS).map(() => newServer(admin)));
    const sound = await newServer(admin);
    atEnd(() => Promise.all([sound, ...shaky].map((server) => server.stop())));
    const bystanders = startLoad(echoing(admin, await newEchoServer(admin)), { loops: 4, pauseMs: 10 });
    for (const [index, misbehave] of Object.values(MISBEHAVIOURS).entries())
      shaky[index].script["*"] = misbehave;
    sound.tools.push({ name: "newcomer" });

    await runCron();

    await bystanders.stop();
    expect(bystanders.failed).toEqual([]);
    const described = ({ name }) => ok(admin.get(`/api/servers/${name}`));
    expect(await described(sound)).toMatchObject({ health: "up", tools: { length: 4 } });
    for (const server of shaky)
      expect(await described(server)).toMatchObject({ health: "down", tools: { length: 3 } });
  });
});
