import { recordCall } from "../core/audit/recorder.ts";
import { alsoOnTimeline } from "../core/board/timeline.ts";
import { LEASE_MS } from "../core/calls/leases.ts";
import type { Switchboard } from "../core/calls/switchboard.ts";
import type { SlotKeeper } from "../core/executions/run.ts";
import { lazy } from "../core/lazy.ts";
import type { TokenKeeper } from "../core/oauth-client/tokens.ts";
import type { Platform } from "../core/platform.ts";
import { policyOf } from "../core/policy/in-force.ts";
import type { RoomKeeper } from "../core/rooms/keeper.ts";
import type { RunnerLink } from "../core/runners/link.ts";
import { readSettings, type Settings } from "../core/settings.ts";
import { openStore } from "../core/storage/open.ts";
import type { Exec, Storage } from "../core/storage/port.ts";
import type { SessionKeeper } from "../core/upstream/session.ts";
import type { AuditSpool } from "../durable-objects/audit-spool.ts";
import type { Clock } from "../durable-objects/clock.ts";
import type { Database } from "../durable-objects/database.ts";
import type { Login } from "../durable-objects/login.ts";
import type { LoginSession } from "../durable-objects/login-session.ts";
import type { Meter } from "../durable-objects/meter.ts";

export interface Env {
  AI?: Ai;
  AUDIT_SPOOL: DurableObjectNamespace<AuditSpool>;
  BLOBS?: R2Bucket;
  CLOCK: DurableObjectNamespace<Clock>;
  DATABASE: DurableObjectNamespace<Database>;
  EMAIL?: SendEmail;
  LOGIN: DurableObjectNamespace<Login>;
  METER: DurableObjectNamespace<Meter>;
  LOGIN_SESSION: DurableObjectNamespace<LoginSession>;
  ROOM: DurableObjectNamespace;
  RUNNER: DurableObjectNamespace;
  TOKEN_KEEPER: DurableObjectNamespace;
  SLOT: DurableObjectNamespace;
  SWITCHBOARD: DurableObjectNamespace;
  UPSTREAM_SESSION: DurableObjectNamespace;
}

export const loadCatalogue = lazy(() => import("../core/catalogue.ts"));

let settingsByEnv = new WeakMap<Env, Settings>();

/** Settings are read once for each `env`. Whoever changes one in place calls this. */
export function forgetSettings(): void {
  settingsByEnv = new WeakMap();
}

export const runnerLinks = (env: Env) => (id: string) => env.RUNNER.getByName(id) as unknown as RunnerLink;

/** Connects `core` to the runtime for one invocation. Stubs cannot outlive it, so none is kept. */
export function openPlatform(env: Env, invocation: Pick<ExecutionContext, "waitUntil">): Platform {
  const settings = settingsByEnv.get(env) ?? readSettings(env);
  settingsByEnv.set(env, settings);
  const store =
    (name: keyof Storage): Exec =>
    (statements) =>
      openStore(settings, name, async (batch) => env.DATABASE.getByName(name).exec(batch))(statements);

  const platform: Platform = {
    settings,
    main: store("main"),
    audit: store("audit"),
    defer: (work) => invocation.waitUntil(work),
    outlastLeases: () => scheduler.wait(LEASE_MS),
    recordCall: (call) => alsoOnTimeline(platform, call, recordCall(platform, call)),
    spool: async (batch) => env.AUDIT_SPOOL.getByName("spool").keep(batch),
    operations: async () => (await loadCatalogue()).operations,
    builtInTools: async () => (await import("../core/built-in-tools.ts")).builtInTools,
    clock: (workspaceId) => env.CLOCK.getByName(workspaceId),
    policy: policyOf,
    meter: (workspaceId) => env.METER.getByName(workspaceId),
    exposedTools: async (id) => (await import("../core/exposure/tools.ts")).exposedTools(platform, id),
    slot: (name) => env.SLOT.getByName(name) as unknown as SlotKeeper,
    ai: env.AI,
    bucket: env.BLOBS,
    login: (name) => env.LOGIN.getByName(name),
    loginSession: (name) => env.LOGIN_SESSION.getByName(name),
    email: env.EMAIL,
    room: (id) => env.ROOM.getByName(id) as unknown as RoomKeeper,
    runner: runnerLinks(env),
    tokenKeeper: (id) => env.TOKEN_KEEPER.getByName(id) as unknown as TokenKeeper,
    switchboard: (name) => env.SWITCHBOARD.getByName(name) as unknown as Switchboard,
    upstreamSession: (name) => env.UPSTREAM_SESSION.getByName(name) as unknown as SessionKeeper,
  };
  return platform;
}
