import type { Context } from "../calls/context.ts";
import { Failure, type FailureCode, toFailure } from "../failure.ts";
import { publicUrl } from "../instance/address.ts";
import { connectUrl } from "../oauth-client/paths.ts";
import { notConnected } from "../oauth-client/standing.ts";
import { awaitsPerson, type Server } from "../registry/servers.ts";
import { usingUpstream } from "../registry/upstreams.ts";
import { withRunKey } from "../upstream/on-behalf.ts";
import type { Upstream } from "../upstream/upstream.ts";
import { grantableOf, permitCredential } from "../vault/permit.ts";

const MENDED_BY_CONNECTING = new Set<FailureCode>([
  "not_connected",
  "upstream_needs_oauth",
  "upstream_needs_scope",
]);

/** Runs `work` with the account that the caller has on a server. Where connecting would help, the failure has the link. */
export async function withAccount<Value>(
  context: Context,
  server: Server,
  work: (upstream: Upstream) => Promise<Value>,
): Promise<Value> {
  const { platform, caller, origin } = context;
  const { registration, connection } = server;
  const credential = caller.run?.boundTo && grantableOf(server);
  if (credential) await permitCredential(context, credential, registration.name);
  try {
    if (connection ? connection.status !== "connected" : awaitsPerson(server)) {
      throw notConnected(registration.name, connection);
    }
    const key = registration.actsOnBehalf && caller.run?.key;
    return await usingUpstream(platform, server, key ? (upstream) => work(withRunKey(upstream, key)) : work);
  } catch (error) {
    const failure = toFailure(error);
    if (!MENDED_BY_CONNECTING.has(failure.code)) throw failure;
    if (caller.agent && registration.personal)
      throw new Failure(
        failure.code,
        `The server "${registration.name}" takes personal accounts, and an agent has none.`,
      );
    const link = connectUrl(await publicUrl(platform, origin), caller.workspace.name, registration.name);
    const verb = connection && connection.status !== "not_connected" ? "reconnect" : "connect";
    const advice = registration.personal
      ? `Ask the user to ${verb} their own account`
      : `An admin must ${verb} it`;
    throw new Failure(failure.code, `${failure.message.replace(/\.?$/, ".")} ${advice} at ${link}`);
  }
}
