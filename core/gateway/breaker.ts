import { Failure, retryAdvice, toFailure } from "../failure.ts";
import type { Server } from "../registry/servers.ts";

const FAILURES_TO_OPEN = 5;
const PAUSE_MS = 5000;

/** A `Server` lives as long as its directory, so a changed address or a sync that finds it well closes its circuit. */
const circuits = new WeakMap<Server, { failures: number; pausedUntil: number; last: string }>();

function isSilence({ code, details }: Failure): boolean {
  return code === "upstream_unreachable" || code === "timeout" || details?.server_down === true;
}

/** The failure that a call to this server gets from this isolate without being sent, if its circuit is open. */
export function openCircuit(server: Server): Failure | undefined {
  const circuit = circuits.get(server);
  const waitMs = (circuit?.pausedUntil ?? 0) - Date.now();
  if (!circuit || waitMs <= 0) return undefined;
  const { advice, details } = retryAdvice(waitMs);
  return new Failure(
    "circuit_open",
    `This call was not sent, because the last ${circuit.failures} to "${server.registration.name}" failed. ${advice} The latest failure: ${circuit.last}`,
  ).with(details);
}

/** Fails fast for a server that keeps not answering. After each pause, one call goes through to try it. */
export async function withBreaker<Value>(server: Server, work: () => Promise<Value>): Promise<Value> {
  const circuit = circuits.get(server);
  if (circuit?.pausedUntil) {
    const failure = openCircuit(server);
    if (failure) throw failure;
    circuit.pausedUntil = Date.now() + PAUSE_MS;
  }
  try {
    const value = await work();
    circuits.delete(server);
    return value;
  } catch (error) {
    const failure = toFailure(error);
    if (isSilence(failure)) {
      const failures = (circuits.get(server)?.failures ?? 0) + 1;
      const pausedUntil = failures < FAILURES_TO_OPEN ? 0 : Date.now() + PAUSE_MS;
      circuits.set(server, { failures, pausedUntil, last: failure.message });
    }
    throw failure;
  }
}
