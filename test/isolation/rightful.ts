// Shows that the inputs which strangers are refused are good ones, by sending them as those who have the right.
import { routeOf } from "../../workers/api/route.ts";
import { overRest, waysTo } from "./send.ts";

/** The mocks of GitHub, Figma, AWS and a remote agent fail on purpose, to echo the credential that they were sent. */
const FROM_A_MOCK = /(GitHub refused|(AWS|Figma|A2A endpoint \S+) answered)/;
/** These find their object, and then cannot go on. */
const STOPPED = {
  deploys_list: /Google Cloud only, and this is on AWS/,
  // Another operation has been at the same object.
  start_task: /No agent works on this task/,
  dismiss_settlement: /nothing to settle/,
  cancel_operator_queue_item: /Only a pending one/,
};

export const isUnreached = ({ operation, code, text }) =>
  code && !FROM_A_MOCK.test(text) && !STOPPED[operation.name]?.test(text);

async function firstThrough(callers, way, operation, input) {
  const refusals = [];
  for (const caller of callers) {
    const reply = { operation, ...(await way(caller, operation, input)) };
    if (!isUnreached(reply)) return reply;
    refusals.push(reply);
  }
  const telling = new Set(refusals.filter(({ code }) => code !== "access_denied").map(({ text }) => text));
  return { ...refusals[0], text: [...telling].join(" ") || refusals[0].text };
}

/** Sends it as each of the victim's own callers in turn, until one gets through. A read goes every way. */
export function asRightful({ rightful }, operation, input) {
  const ways = operation.group === "read" ? waysTo(operation) : [overRest];
  return Promise.all(ways.map((way) => firstThrough(rightful, way, operation, input)));
}

const ENDS = /^(cancel|clear|close|delete|disconnect|dismiss|remove|revoke|stop|unshare|untag)_/;
/** In this order, after all the rest: what others need, a caller's key, and what holds other things. */
const LAST = [
  [
    "task_move_to_board",
    "disconnect_agent_channel",
    "regenerate_agent_key",
    "regenerate_connector_key",
    "regenerate_held_key",
    "delete_key",
    "delete_room",
    "delete_agent_canvas",
  ],
  [
    "revoke_agent_key",
    "revoke_connector_key",
    "delete_task",
    "remove_group",
    "remove_user",
    "remove_server",
    "delete_skill",
    "delete_subscription",
    "stop_agent",
    "replace_runner_token",
  ],
  ["delete_board", "delete_credential", "rename_agent", "delete_runner"],
  ["delete_project", "delete_agent"],
];

/** The changes, in an order in which each finds its object. Those of the whole instance are tried apart. */
export function inPhases(operations) {
  const phaseOf = (operation) => {
    const late = LAST.findIndex((names) => names.includes(operation.name));
    if (late >= 0) return 2 + late;
    return ENDS.test(operation.name) || routeOf(operation).method === "DELETE" ? 1 : 0;
  };
  const changes = operations.filter(({ group, access }) => group !== "read" && access !== "instance-admin");
  return Object.values(Object.groupBy(changes, phaseOf));
}
