import pLimit from "p-limit";
import type { z } from "zod";
import type { serverView } from "../../../core/registry/describe.ts";
import { checkServerHealth, listServers } from "../../../core/registry/inspection-operations.ts";
import { Badge, type Tone } from "../ui/feedback.tsx";
import { ask, type Visit, WHOLE_LIST } from "../visit.ts";

export type Server = z.input<typeof serverView>;

const AT_ONCE = 6;

export const HEALTH: Record<NonNullable<Server["health"]>, [Tone, string]> = {
  up: ["good", "Responding"],
  down: ["bad", "Not responding"],
  blocked: ["bad", "Blocked"],
  needs_credential: ["warn", "Needs a credential"],
  needs_oauth: ["warn", "Needs connecting"],
};

export function Health({ server: { enabled, health } }: { server: Server }) {
  if (!enabled) return <Badge>Disabled</Badge>;
  if (!health) return <Badge>Not checked</Badge>;
  const [tone, label] = HEALTH[health];
  return <Badge tone={tone}>{label}</Badge>;
}

/** Probes the servers that this workspace runs, leaving out those that were checked within `freshMs`. */
export async function checkServers(visit: Visit, freshMs: number): Promise<void> {
  const { servers } = await ask(visit, listServers, WHOLE_LIST);
  const due = servers.filter(
    ({ enabled, url, checked_at }) =>
      enabled && url && !(checked_at && Date.now() - Date.parse(checked_at) < freshMs),
  );
  await pLimit(AT_ONCE).map(due, ({ name }) => ask(visit, checkServerHealth, { name }));
}
