// The tests share one world, and go in order: the last ones let its owners change it, and then take it apart.
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { flush } from "../../core/audit/flush.ts";
import { operations } from "../../core/catalogue.ts";
import { tablesOf } from "../../core/storage/tables.ts";
import { admin, ok } from "../support/clients/rest.ts";
import { useSettings } from "../support/setup.ts";
import { crawl, oneOfEachKind } from "./crawl.ts";
import { doorsTo, knock } from "./doors.ts";
import { fenceIn } from "./fence.ts";
import { inputFor, unfiltered } from "./inputs.ts";
import { inputsOnInstance, stateOfInstance } from "./instance.ts";
import { declaredTraits, NO_STRANGERS, traitsOf } from "./kinds.ts";
import { backupOf, lastRows, secretFinder } from "./leaks.ts";
import { populate } from "./populate.ts";
import { asRightful, inPhases, isUnreached } from "./rightful.ts";
import { changes, rowsOf } from "./rows.ts";
import { inParallel, overRest, platform } from "./send.ts";
import { ANSWERED, browse, lookAround, overreach, trespass } from "./trespass.ts";
import { HOSTILE, PRIVATE } from "./world/marks.ts";
import { startServices } from "./world/services.ts";

/** The operations whose job is to show a secret that was made before. */
const REVEALING = ["fetch_credential"];
/** These must hold something of the victim's that the search can read, or finding no secret there would say nothing. */
const SEARCHED = [
  ...[
    "export_audit",
    "export_calls",
    "export_configuration",
    "export_agent_data",
    "an upstream's reply",
    "the log",
  ],
  ...["a backup of calls", "a backup of admin_events", "a backup of credentials", "a backup of blob_chunks"],
];
const ADVICE =
  "Make what these need in test/isolation/world, or give their fields in test/isolation/inputs.ts";

const reads = operations.filter(({ group }) => group === "read");
const replies = [];
const backups = [];
const lines = [];
const pages = [];
let services: Awaited<ReturnType<typeof startServices>>;
let world: Awaited<ReturnType<typeof populate>>;
let building: Promise<typeof world>;
let rowsBefore: Awaited<ReturnType<typeof lastRows>>;
let strayed: string[];

beforeAll(async () => {
  strayed = fenceIn();
  services = await startServices();
  rowsBefore = await lastRows();
  for (const level of ["log", "info", "warn", "error"] as const)
    vi.spyOn(console, level).mockImplementation((...parts) => void lines.push(parts.join(" ")));
});
// Settings last for one test, so the world is built within the first.
beforeEach(async () => {
  useSettings(services.settings);
  building ??= populate(admin, services);
  world = await building;
}, 120_000);
afterAll(async () => {
  services.release();
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
  await world?.victim.workshop.close();
});

const input = (operation) => inputFor(operation, world.victim, services);
const unreached = (sent) =>
  sent.filter(isUnreached).map(({ operation, text }) => `${operation.name}: ${text.slice(0, 1000)}`);

async function backUp() {
  await flush(platform());
  backups.push(...(await backupOf(admin, rowsBefore)));
}

test("every operation that is declared is in the catalogue, from which these tests take them", () => {
  const modules = import.meta.glob("../../core/**/*.ts", { eager: true });
  const exported = Object.values(modules).flatMap(Object.values).flat();

  const declared = exported.filter((one) => one?.route && one.handler);

  expect(new Set(declared.map(({ route }) => route))).toEqual(new Set(operations.map(({ route }) => route)));
});

test("every operation has a well-formed input", () => {
  const faults = operations.flatMap((operation) => {
    const { error } = operation.input.safeParse(input(operation));
    return (error?.issues ?? []).map(
      ({ path, message }) => `${operation.name}: ${path.join(".")}: ${message}`,
    );
  });

  expect(faults, ADVICE).toEqual([]);
});

test("the victim has a secret in every table that holds sealed ones", async () => {
  const filled = (await rowsOf(world.victim.id)).filter(({ sealed }) => sealed).map(({ table }) => table);

  const empty = (await tablesOf(platform(), "main"))
    .filter(({ name, columns }) => columns.includes("sealed") && !filled.includes(name))
    .map(({ name }) => name);

  expect(empty, "Plant a secret for these in test/isolation/world").toEqual([]);
});

test("there is a stranger of every kind that Patchbay tells apart", async () => {
  const declared = await declaredTraits();
  const lacking = async ({ callers }) => {
    const present = await traitsOf(Object.values(callers));
    return declared.filter((trait) => !present.includes(trait)).sort();
  };
  const impossible = Object.keys(NO_STRANGERS);
  const advice = "Add a caller with each of these to test/isolation/strangers.ts";

  expect.soft(await lacking(world.foreigners), advice).toEqual(impossible.toSorted());
  // At home, these are in charge of every agent. The admin is there, with an ops key.
  expect(await lacking(world.neighbours), advice).toEqual(
    [...impossible, "role owner", "Caller.system"].sort(),
  );
});

test("every read reaches its object when someone with the right sends it", async () => {
  const sent = await inParallel(reads, (read) => asRightful(world, read, input(read)));
  const whole = await inParallel(reads, async (read) => ({
    operation: read,
    ...(await overRest(world.victim.owner, read, unfiltered(read, input(read)))),
  }));

  replies.push(...sent, ...whole);
  expect(unreached(sent), ADVICE).toEqual([]);
}, 60_000);

test("hostile text stays text on every page of the console and of the workspace page", async () => {
  const { owner, keeper, visitor } = world.victim;

  const tours = [
    crawl(owner.browser, "/"),
    crawl(keeper.browser, "/", 1),
    crawl(visitor.browser, "/workspace"),
  ];
  pages.push(...(await Promise.all(tours)).flat());

  const shown = pages.filter(({ read }) => read);
  expect.soft(shown.flatMap(({ path, read }) => read.markup.map((found) => `${path}: ${found}`))).toEqual([]);
  expect
    .soft(pages.filter(({ status }) => status > 403).map(({ path, status }) => `${status} ${path}`))
    .toEqual([]);
  for (const { path, headers } of shown)
    expect(headers.get("content-security-policy"), path).toContain("default-src 'none'; script-src 'self';");
  expect(shown.filter(({ read }) => read.text.includes(HOSTILE)).length).toBeGreaterThan(100);
}, 60_000);

// A party looks around before it names anything of the victim's, since its own audit will repeat what it has named.
describe.each([
  ["another workspace", "foreigners"],
  ["another agent", "neighbours"],
])("callers of every kind from %s", { timeout: 300_000 }, (_from, party) => {
  test("find nothing of the victim's in any list", async () => {
    expect(await lookAround(world[party], world.secretsIn, reads, input)).toEqual([]);
  });

  test("find nothing of the victim's at the addresses of its pages", async () => {
    // Whoever has a shared file's signature may have the file.
    const paths = oneOfEachKind(pages).map((path) => path.replace(/\bsig=[\w-]+/, ""));
    const { own = [], aimed } = Object.groupBy(paths, (path) =>
      world[party].leakIn(path) ? "aimed" : "own",
    );

    expect([...(await browse(world[party], own)), ...(await browse(world[party], aimed))]).toEqual([]);
  });

  test("are refused the victim's objects, learn nothing of them and change no row", async () => {
    const rows = async () => (await rowsOf(world.victim.id)).filter(world[party].guards);
    const before = await rows();
    const { asked } = world.victim.workshop.runner;
    const askedBefore = asked.length;

    expect.soft(await trespass(world[party], world.secretsIn, operations, input)).toEqual([]);
    expect.soft(await knock(world[party], world.victim)).toEqual([]);
    expect.soft(asked.slice(askedBefore).filter((one) => !world[party].mayAskRunner(one))).toEqual([]);
    expect(changes(before, await rows())).toEqual({ gone: [], added: [] });
  });
});

test("no operation is excused from refusing that does refuse", () => {
  const answered = world.foreigners.answered.union(world.neighbours.answered);

  expect(Object.keys(ANSWERED).filter((name) => !answered.has(name))).toEqual([]);
});

test("only the instance admin can read or change the whole instance", async () => {
  const own = operations.filter(({ access }) => access === "instance-admin");
  const inputs = await inputsOnInstance(admin);
  const { owner, agent } = world.victim;
  const parties = [world.foreigners.callers, world.neighbours.callers, { owner, agent: agent.self }];
  const before = await stateOfInstance();
  expect(Object.keys(inputs).sort(), "Give each an input in test/isolation/instance.ts").toEqual(
    own.map(({ name }) => name).sort(),
  );

  for (const callers of parties) expect.soft(await overreach(callers, own, inputs)).toEqual([]);
  expect.soft(await stateOfInstance()).toEqual(before);

  const answers = {};
  for (const [name, given] of Object.entries(inputs))
    answers[name] = await overRest(
      admin,
      own.find((one) => one.name === name),
      given,
    );
  const after = await stateOfInstance();
  await ok(admin.post(`/api/admin/backups/${JSON.parse(answers.begin_backup.text).id}/end`));
  // A restore takes an instance with no key and no second person, and so no stranger: test/e2e/backup.test.ts.
  expect(Object.entries(answers).filter(([, { code }]) => code)).toEqual([
    ["begin_restore", { code: "conflict", text: expect.stringContaining("has data of its own") }],
    ["write_restore_rows", { code: "conflict", text: expect.stringContaining("No restore is under way") }],
    ["finish_restore", { code: "conflict", text: expect.stringContaining("No restore is under way") }],
  ]);
  expect(changes(before.workspaces, after.workspaces).added).toEqual([`"${inputs.create_workspace.name}"`]);
  expect(after.events.slice(before.events.length)).toEqual(["secrets.resealed", "backup.begun"]);
  expect(after.objects).not.toEqual(before.objects);
}, 60_000);

test("every other door opens for someone with the right", async () => {
  for (const [door, [send, caller]] of Object.entries(doorsTo(world.victim))) {
    const { code, text } = await send(caller);
    expect.soft(code, `${door}: ${text}`).toBeUndefined();
  }
});

test("every change reaches its object when someone with the right sends it", async () => {
  const sent = [];
  await backUp();

  for (const phase of inPhases(operations))
    sent.push(...(await inParallel(phase, (operation) => asRightful(world, operation, input(operation)))));

  replies.push(...sent);
  expect(unreached(sent), ADVICE).toEqual([]);
}, 120_000);

test("no planted secret is in a reply, a page, the log, an export, the audit or a backup", async () => {
  await backUp();
  const places = [
    ...replies.map(({ operation, text }) => [operation.name, text]),
    ...world.victim.relayed.map((text) => ["an upstream's reply", text]),
    ...pages.map(({ path, text }) => [path, text]),
    ...lines.map((line) => ["the log", line]),
    ...backups.map(([table, rows]) => [`a backup of ${table}`, rows]),
  ];
  const search = (find) =>
    places.flatMap(([place, text]) =>
      find(text)
        .slice(0, 1)
        .map((quote) => ({ place, quote })),
    );
  const placesOf = (found) => [...new Set(found.map(({ place }) => place))];

  const found = search(world.secretsIn);

  expect.soft(found.filter(({ place }) => !REVEALING.includes(place))).toEqual([]);
  expect.soft(placesOf(found)).toEqual(expect.arrayContaining(REVEALING));
  // Each kind of credential was sent to an upstream, which said it back.
  expect.soft(world.victim.relayed.filter((text) => text.includes("[redacted]"))).toHaveLength(4);
  const readable = placesOf(search(secretFinder([`${PRIVATE}-`])));
  expect(SEARCHED.filter((place) => !readable.includes(place))).toEqual([]);
}, 60_000);

test("no request was addressed to a real service", () => {
  expect(strayed).toEqual([]);
});
