import type { JsonObject } from "../json.ts";
import type { Link, Upstream } from "./upstream.ts";

/** The one place, across all isolates, that knows a caller's session with a 2025 server. */
export interface SessionKeeper {
  /**
   * Returns the session, making one if there is none or if it is still the `expired` one. Calls that find it expired
   * together therefore share one handshake.
   */
  link(upstream: Upstream, capabilities: JsonObject, expired?: Link): Promise<Link>;
}
