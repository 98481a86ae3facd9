import { randomUUID } from "node:crypto";
import type { Connection } from "../clients.ts";
import type { Scenario } from "../scenarios.ts";
import { forkServer, type Served, type Stack } from "../system.ts";

export interface Upstream extends Served {
  /** The bearer token that it demands. */
  token: string;
}

/** What a contender is started with. */
export interface Stage {
  stack: Stack;
  scenario: Scenario;
  upstream: Upstream;
}

/** One way to reach the upstream's tools. */
export interface Contender {
  /** The process whose CPU time counts. */
  pid: number;
  /** The name under which it offers the upstream's `echo`. */
  echo: string;
  /** How many tools it should list. */
  tools: number;
  connect(): Promise<Connection>;
  /** Throws unless it has recorded exactly this many calls. */
  checkAudit?(calls: number): Promise<void>;
}

export async function setStage(stack: Stack, scenario: Scenario): Promise<Stage> {
  const token = randomUUID();
  const { url, pid } = await forkServer(stack, "processes/upstream.ts", [
    JSON.stringify({ scenario, token }),
  ]);
  return { stack, scenario, upstream: { url: `${url}/mcp`, pid, token } };
}

/** The names under which a gateway registers the upstream, once for each server of the scenario. */
export const serverNames = ({ servers }: Scenario): string[] =>
  Array.from({ length: servers }, (_, index) => `up${index}`);
