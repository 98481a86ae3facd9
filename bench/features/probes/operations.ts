// Every operation of the catalogue, through REST, and through MCP if it is a tool.
import type { Operation } from "../../../core/calls/operation.ts";
import { routeOf } from "../../../workers/api/route.ts";
import { nameOf, overMcp, overRest } from "../send.ts";
import type { Probe } from "../time.ts";
import type { Operations } from "../world/build.ts";
import { CASES } from "./cases.ts";
import { requestFor } from "./request.ts";

const ENDS = /^(cancel|clear|close|delete|disconnect|dismiss|remove|revoke|sign_out|stop|unshare|untag)_/;
/** What holds other things goes after them, and so at the size that it has grown to. */
const LAST = [
  ...[
    "disconnect_agent_channel",
    "revoke_agent_key",
    "delete_key",
    "delete_room",
    "remove_group",
    "remove_user",
    "remove_server",
  ],
  ...[
    "remove_agent_permission",
    "delete_skill",
    "delete_task",
    "delete_board",
    "delete_runner",
    "delete_project",
  ],
];
/** Repeats, of what an agent may do only a few times in an hour or a minute. */
const RATIONED = { send_message: 3, send_group_message: 3, call_user: 1 };

const ends = (operation: Operation): boolean =>
  ENDS.test(operation.name) || routeOf(operation).method === "DELETE";
const turnOf = (operation: Operation): number => Number(ends(operation)) + LAST.indexOf(operation.name) + 1;

function probesOf(operation: Operation): Probe[] {
  const name = nameOf(operation);
  const ways = Object.entries({ REST: overRest, ...(operation.tool && { MCP: overMcp }) });
  return ways.map(([through, way]) => ({
    through,
    name,
    repeats: ends(operation) && !(name in CASES) ? 0 : RATIONED[name],
    async prepare(world) {
      const { sender, input } = await requestFor(world, name);
      return () => way(sender, operation, input);
    },
  }));
}

export function operationProbes(operations: Operations): Record<"reads" | "changes", Probe[]> {
  const inTurn = [...operations.values()].sort((a, b) => turnOf(a) - turnOf(b));
  const { reads, changes } = Object.groupBy(inTurn, ({ group }) => (group === "read" ? "reads" : "changes"));
  return { reads: reads.flatMap(probesOf), changes: changes.flatMap(probesOf) };
}
