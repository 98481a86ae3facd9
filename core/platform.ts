import type { ClockKeeper } from "./agents/wake-clock.ts";
import type { Context } from "./calls/context.ts";
import type { Operation } from "./calls/operation.ts";
import type { BuiltInTool } from "./calls/outline.ts";
import type { CallStart, Verdict } from "./calls/record.ts";
import type { Gate } from "./calls/road.ts";
import type { Switchboard } from "./calls/switchboard.ts";
import type { SlotKeeper } from "./executions/run.ts";
import type { LoginSession } from "./keyless/session.ts";
import type { Mail } from "./mail/send.ts";
import type { TokenKeeper } from "./oauth-client/tokens.ts";
import type { Meter } from "./policy/limits/meter.ts";
import type { RoomKeeper } from "./rooms/keeper.ts";
import type { RunnerLink } from "./runners/link.ts";
import type { Settings } from "./settings.ts";
import type { LoginKeeper } from "./sign-in/keeper.ts";
import type { Storage } from "./storage/port.ts";
import type { SessionKeeper } from "./upstream/session.ts";

/** What the runtime lends to `core` for the length of one request, cron run or alarm. */
export interface Platform extends Storage {
  settings: Settings;
  /** Keeps the invocation alive until work that outlasts the reply is done. */
  defer(work: Promise<unknown>): void;
  /** Waits until every isolate's lease of this moment has ended. */
  outlastLeases(): Promise<void>;
  /** Starts a call's audit row, and returns the function that completes it. Only a board run has to wait for that. */
  recordCall(call: CallStart): (verdict: Verdict) => Promise<void> | void;
  /** Keeps a batch of audit rows that the store did not take, and writes it later. */
  spool(batch: string): Promise<void>;
  /** Every declared operation, loaded on first use. */
  operations(): Promise<readonly Operation[]>;
  /** Those that are tools, in outline, which loads far sooner. */
  builtInTools(): Promise<readonly BuiltInTool[]>;
  clock(workspaceId: string): ClockKeeper;
  /** The policy of the caller's workspace, under the lease. It has no gate if there is nothing to enforce. */
  policy(context: Context): Promise<{ gate?: Gate }>;
  meter(workspaceId: string): Meter;
  /** The tools that a workspace's agents add to those, by the agents' ids. */
  exposedTools(workspaceId: string): Promise<ReadonlyMap<string, BuiltInTool>>;
  slot(name: string): SlotKeeper;
  /** The Workers AI binding, where the deployment has one. */
  ai?: Ai;
  /** The R2 bucket for blobs, where the deployment has one. */
  bucket?: R2Bucket;
  login(name: string): LoginKeeper;
  loginSession(name: string): LoginSession;
  /** Cloudflare's `send_email` binding, where the deployment has one. */
  email?: { send(mail: Mail & { from: string }): Promise<unknown> };
  room(id: string): RoomKeeper;
  runner(id: string): RunnerLink;
  tokenKeeper(connectionId: string): TokenKeeper;
  switchboard(name: string): Switchboard;
  upstreamSession(name: string): SessionKeeper;
}
