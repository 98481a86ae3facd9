// What reaches Patchbay and is no operation.
import { expect } from "vitest";
import { writeFiles } from "../../../test/e2e/runner/workspace/git-server.ts";
import { a2aClient, gist, saying } from "../../../test/support/a2a.ts";
import { signInTo } from "../../../test/support/chat-apps.ts";
import { ok } from "../../../test/support/clients/actor.ts";
import { oauthClient } from "../../../test/support/clients/oauth.ts";
import { signInByCode, visitorOn } from "../../../test/support/clients/visitor.ts";
import { newUser } from "../../../test/support/make.ts";
import { files, prose, times, title } from "../invent.ts";
import { askMcp, type Input } from "../send.ts";
import type { Probe, Work } from "../time.ts";
import type { World } from "../world/build.ts";
import { echo } from "../world/team.ts";

const message = ({ scale }: World): string => prose(50 * scale).slice(0, 3000);
const call =
  ({ team }: World, params: Input, path?: string): Work =>
  () =>
    askMcp(team, "tools/call", params, path);
const agentOf = ({ objects }: World) => ({ path: `/api/agents/${objects.agent_name}` });

/** Sets something up once for each size, however many runs follow. */
function after<Made>(
  setUp: (world: World) => Promise<Made>,
  work: (made: Made, world: World) => Promise<unknown>,
) {
  const made = new Map<World, Made>();
  return async (world: World): Promise<Work> => {
    if (!made.has(world)) made.set(world, await setUp(world));
    return () => work(made.get(world), world);
  };
}

const chatApp = (app: "telegram" | "slack", account: string | number): Probe["prepare"] =>
  after(
    async (world) => {
      const bot = await world.services[app].connect(world.keeper, agentOf(world));
      await signInTo(bot, account, world.keeper.email, world.services.mailbox);
      return bot;
    },
    (bot, world) => bot.ask(account, message(world)),
  );

const narrowing =
  (path: string, document: (names: string[], grants: string[]) => unknown): Probe["prepare"] =>
  async ({ team, fresh, scale }) => {
    const names = times(2 * scale, () => fresh("narrowed"));
    await ok(team.post(path, document(names, ["board@write"])));
    return () => ok(team.post(path, document(names, ["board@read"])));
  };

const OVER_MCP: Record<string, Probe["prepare"]> = {
  "tools/list": (world) => () => askMcp(world.team, "tools/list"),
  search_tools: (world) =>
    call(world, { name: "search_tools", arguments: { query: title() } }, "/mcp?tools=search"),
  "A relayed call": (world) => call(world, echo(world.any("servers"))),
  "A call through a runner": (world) =>
    call(world, { name: "local__echo", arguments: { text: message(world) } }),
  "A call of an OpenAPI server": (world) => call(world, { name: "shop__items" }),
  async "A push of a working tree, through the Git proxy"({ workshop: { run, tree }, scale }) {
    await askMcp(run, "tools/call", { name: "github__checkout" });
    writeFiles(tree, files(5 * scale));
    return () => askMcp(run, "tools/call", { name: "github__commit_push", arguments: { message: title() } });
  },
};

const OTHERS: Record<string, Probe["prepare"]> = {
  "A sync of an OpenAPI server": (world) => () => ok(world.team.post("/api/servers/shop/sync")),
  "An applied file that narrows agents' grants": narrowing("/api/configuration/apply", (names, grants) =>
    JSON.stringify({ agents: names.map((name) => ({ name, grants })) }),
  ),
  "A deployed system that narrows agents' grants": narrowing("/api/systems/deploy", (names, grants) => {
    const agents = Object.fromEntries(names.map((name) => [name, { template: "local:triage", grants }]));
    return { manifest: JSON.stringify({ name: names[0], agents }) };
  }),
  "A chat with an agent on a runner": (world) => () => ok(world.workshop.builder.chat(message(world))),
  "A Telegram message, until its reply": chatApp("telegram", 43),
  "A Slack message, until its reply": chatApp("slack", "U1"),
  "A paid chat": after(
    async ({ services, team, objects }) =>
      (await services.nevermined.sell(team, objects.agent_name)).buyer(1000),
    (buyer, world) => ok(buyer.say(message(world))),
  ),
  "An A2A message": after(
    async ({ keeper, team, objects: { agent_name } }) => {
      await ok(keeper.post(`/api/agents/${agent_name}/a2a/inbound-allowlist`, { add: [keeper.email] }));
      const card = `${team.gateway.url}/a2a/${team.name}/${agent_name}/.well-known/agent-card.json`;
      return a2aClient(keeper, card, "1.0");
    },
    async (client, world) => {
      const state = gist(await client.sendMessage(saying(message(world))));
      if (state !== "COMPLETED") throw new Error(`It ended as ${state}.`);
    },
  ),
  async "A turn of a phone call"(world) {
    const { twilio } = world.services;
    await ok(
      world.keeper.post(`${agentOf(world).path}/calls`, {
        to_number: `+1415555${String(100 + twilio.calls.length).padStart(4, "0")}`,
        context: title(),
      }),
    );
    const { next } = await twilio.turn(twilio.calls.at(-1).Url);
    return async () => expect((await twilio.turn(next, message(world))).said).toBe("Done");
  },
  async "Signing in with an email code"({ team, services }) {
    const [{ email }, browser] = [await newUser(team), visitorOn(team.gateway)];
    return async () => {
      const { url } = await signInByCode(browser, email, services.mailbox.nextCode, "/keys");
      expect(url.pathname).toBe("/keys");
    };
  },
  "A client's OAuth, from registering to its first list":
    ({ team, owner }) =>
    async () =>
      askMcp(await (await oauthClient(team.gateway)).connect(owner.browser), "tools/list"),
  async "Refreshing an OAuth token"({ team, owner }) {
    const client = await oauthClient(team.gateway);
    const { refreshToken } = await client.connect(owner.browser);
    return () => ok(client.refresh(refreshToken));
  },
  "Posting a console form, until the page after it":
    ({ owner, fresh }) =>
    async () => {
      const { status, text } = await owner.browser.post("/keys/_new", { name: fresh("key") });
      expect({ status, text }).toEqual({ status: 200, text: expect.stringContaining("patchbay_mcp_") });
    },
  // The first run also opens the way by which the cron is fired.
  "The cron": after(
    ({ patchbay }) => patchbay.runCron(),
    (_ran, { patchbay }) => patchbay.runCron(),
  ),
};

export const TRAFFIC: Probe[] = [
  ...Object.entries(OVER_MCP).map(([name, prepare]): Probe => ({ through: "MCP", name, prepare })),
  ...Object.entries(OTHERS).map(([name, prepare]): Probe => ({ through: "Other", name, prepare })),
];
