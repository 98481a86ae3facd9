import { Hono } from "hono";
import { toFailure } from "../../../core/failure.ts";
import {
  getServerLog,
  restartServer,
  startServer,
  stopServer,
} from "../../../core/runners/server-operations.ts";
import { submitTo, type View } from "../handlers.ts";
import { Code } from "../ui/code.tsx";
import { Badge, Notice, type Tone } from "../ui/feedback.tsx";
import { Action } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { ask, type Console, type Output, path, useVisit } from "../visit.ts";

type State = Output<typeof getServerLog>["state"];

const LINES = 50;

const STATES: Record<NonNullable<State>, [Tone, string]> = {
  running: ["good", "Running"],
  starting: ["info", "Starting"],
  stopped: ["plain", "Stopped"],
  failed: ["bad", "Failed"],
};

export function ProcessState({ state }: { state: State }) {
  return state ? <Badge tone={STATES[state][0]}>{STATES[state][1]}</Badge> : <span class="muted">–</span>;
}

/** A runtime server's controls and log, for its own page. */
export async function ProcessCard({ name, enabled }: { name: string; enabled: boolean }) {
  const status = await ask(useVisit(), getServerLog, { name, lines: LINES }).catch(toFailure);
  const home = path`/servers/${name}`;
  const state = status instanceof Error ? null : status.state;
  const actions = (
    <>
      {state && <ProcessState state={state} />}
      {enabled && state && <Action action={`${home}/restart`} label="Restart" />}
      {enabled ? (
        <Action action={`${home}/stop`} label="Stop" />
      ) : (
        <Action action={`${home}/start`} label="Start" />
      )}
    </>
  );
  return (
    <Card title="On its runner" lead={`The last ${LINES} lines of its log, in UTC.`} actions={actions}>
      {status instanceof Error ? (
        <Notice tone="warn">{status.message}</Notice>
      ) : (
        <Code
          label="the log"
          text={
            status.log.map(({ at, text }) => `${at.slice(11, 19)} ${text}`).join("\n") ||
            "Nothing has been logged."
          }
        />
      )}
    </Card>
  );
}

export function processRoutes(view: View): Hono<Console> {
  const control = (operation: typeof startServer, done: string) =>
    submitTo(operation, view, ({ name, enabled, health }) => [
      path`/servers/${name}`,
      enabled && health !== "up" ? undefined : `${done} ${name}.`,
    ]);
  return new Hono<Console>()
    .post("/:name/start", control(startServer, "Started"))
    .post("/:name/stop", control(stopServer, "Stopped"))
    .post("/:name/restart", control(restartServer, "Restarted"));
}
