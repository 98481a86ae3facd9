// Sends every operation as every stranger, and says what went wrong.
import { neededBy, unfiltered } from "./inputs.ts";
import { inParallel, isRefusal, UNTRIED, waysTo } from "./send.ts";

const OWN_RUN = "A run's own execution counts, whichever it names";
/** These are not refused although they name something of the victim's. They still must tell and change nothing. */
export const ANSWERED = {
  get_nevermined_config: "It answers as for an agent that is not on sale",
  remove_agent_permission: "It takes from the caller's own agent what that does not have",
  exchange_portal_login: "A delegate vouches for the guests of all its workspace's agents",
  call_user:
    "It finds that the stranger's own agent has no telephone. The execution only tells repeats apart",
  report: OWN_RUN,
  set_canvas: OWN_RUN,
  patch_canvas: OWN_RUN,
  send_voice_reply: OWN_RUN,
  write_user_memory: OWN_RUN,
};

/**
 * The input, and the input with the caller's own agent, project, task or group around the victim's other objects: a
 * rule that checks the container and then trusts the id of a part lets that one through.
 */
function variants(operation, input, { own }, isVictims) {
  const swaps = Object.entries(own ?? {}).map(([field, value]) => [
    field === "agent_name" && operation.route.includes("/agents/:name") ? "name" : field,
    value,
  ]);
  const mixed = swaps
    .filter(([field]) => field in input)
    .map(([field, value]) => ({ ...input, [field]: value }))
    .filter((variant) =>
      Object.entries(variant).some(
        ([field, value]) => /_id$|agent|^depends_on$/.test(field) && isVictims(value),
      ),
    );
  return [input, ...mixed];
}

/** Whether it has to be refused. A read may instead answer a filter with nothing. */
function isAimed(operation, input, isVictims) {
  const counts = (field: string) => operation.group !== "read" || neededBy(operation).includes(field);
  return Object.entries(input).some(([field, value]) => counts(field) && isVictims(value));
}

const naming =
  ({ ids }) =>
  (value) =>
    [value].flat().some((one) => ids.includes(one) || /^victim-/.test(one));

const attemptsOf = (callers, operations, inputsFor) =>
  Object.entries(callers).flatMap(([kind, caller]) =>
    operations.flatMap((operation) =>
      inputsFor(operation, caller).flatMap((input) =>
        waysTo(operation, caller).map((way) => ({ kind, caller, operation, way, input })),
      ),
    ),
  );

/** Sends each operation as each of the party, in every way and with each of its inputs, and lists what went wrong. */
async function faultsOf(party, secretsIn, operations, inputsFor) {
  const { callers, leakIn, mayRead = [] } = party;
  const attempts = attemptsOf(callers, operations, inputsFor);
  const found = await inParallel(attempts, async ({ kind, caller, operation, way, input }) => {
    const { text, code } = await way(caller, operation, input);
    const isReader = mayRead.includes(kind) && operation.group === "read";
    const leak = secretsIn(text)[0] ?? (!isReader && leakIn(text, JSON.stringify([input, caller.headers])));
    const isLetIn = !isReader && !isRefusal({ text, code }) && isAimed(operation, input, naming(party));
    if (isLetIn) party.answered.add(operation.name);
    const isKnown = caller.knownOver?.includes(way) ?? true;
    const faults = [
      leak && `told ${leak}`,
      isLetIn && !(operation.name in ANSWERED) && `was not refused: ${code ?? "it succeeded"}`,
      UNTRIED.includes(code) && `was not put to the test: ${code}`,
      isKnown && code === "unauthenticated" && "found its caller signed out",
      !isKnown && code !== "unauthenticated" && "took a credential that is for something else",
    ];
    return faults.filter(Boolean).map((fault) => ({ what: `${operation.name} ${fault}`, who: kind }));
  });
  return [...Map.groupBy(found, ({ what }) => what)].map(
    ([what, all]) => `${what} (${[...new Set(all.map(({ who }) => who))].join(", ")})`,
  );
}

/** Every list, and every other read that needs to name nothing of the victim's. */
export function lookAround(party, secretsIn, reads, inputFor) {
  const unaimed = reads.filter((read) => !isAimed(read, inputFor(read), naming(party)));
  return faultsOf(party, secretsIn, unaimed, (read) => [unfiltered(read, inputFor(read))]);
}

/** Every operation, with the victim's objects wherever it can name any. */
export const trespass = (party, secretsIn, operations, inputFor) =>
  faultsOf(party, secretsIn, operations, (operation, caller) =>
    variants(operation, inputFor(operation), caller, naming(party)),
  );

/** Sends operations that none of these callers may use at all, and lists those that were not refused. */
export function overreach(callers, operations, inputs) {
  const attempts = attemptsOf(callers, operations, ({ name }) => [inputs[name]]);
  return inParallel(attempts, async ({ kind, caller, operation, way, input }) =>
    isRefusal(await way(caller, operation, input)) ? [] : `${operation.name} (${kind})`,
  );
}

/** Opens each address in the party's browsers: a guest's for the workspace page, and another's for the console. */
export function browse({ browsers, leakIn }, paths: string[]) {
  const visits = Object.entries(browsers).flatMap(([kind, browser]) =>
    paths
      .filter((path) => kind.endsWith("guest") === /^\/workspace(\/|$)/.test(path))
      .map((path) => ({ kind, browser, path })),
  );
  return inParallel(visits, async ({ kind, browser, path }) => {
    const { text, status } = await browser.get(path);
    const fault = status >= 429 ? status : leakIn(text, path);
    return fault ? `${kind} at ${path}: ${fault}` : [];
  });
}
