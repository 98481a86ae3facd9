import { Hono } from "hono";
import {
  detectServer,
  getServer,
  listServers,
  syncServerNow,
} from "../../../core/registry/inspection-operations.ts";
import { editServer, registerServer, removeServer } from "../../../core/registry/registration-operations.ts";
import { accountRoutes } from "../connect/account.tsx";
import { goTo, inputOf, show, submit, submitTo } from "../handlers.ts";
import { render } from "../render.tsx";
import { processRoutes } from "../runners/process.tsx";
import { countOf } from "../ui/figures.tsx";
import { ask, type Console, path, type Section } from "../visit.ts";
import { authenticationOf } from "./authentication.tsx";
import { approveVersions, toolChanges } from "./changes.tsx";
import { serverDetail } from "./detail.tsx";
import { newServer, serverForm } from "./form.tsx";
import { checkServers } from "./health.tsx";
import { importForm, runImport } from "./import.tsx";
import { serverList } from "./list.tsx";
import { nativeRoutes } from "./native.tsx";
import { saveTool, toolForm } from "./tool-form.tsx";

/** However many people have the list open, a server is probed no more often than this. */
const WATCH_MS = 10_000;

/** What Detect chooses, unless a choice has been made. */
const AUTHENTICATION: Record<string, string> = { needs_credential: "credential", needs_oauth: "oauth" };

const add = submit(newServer, async (visit, form) => {
  if (form.has("detect")) {
    const detected = await ask(visit, detectServer, inputOf(visit, detectServer, form));
    const needed = AUTHENTICATION[detected.health];
    if (needed && form.get("authentication") === "none") form.set("authentication", needed);
    return render(visit, newServer(visit, detected, form));
  }
  const { name, warning } = await ask(visit, registerServer, {
    ...inputOf(visit, registerServer, form),
    ...authenticationOf(form),
  });
  const notice = warning ? `Added ${name}. ${warning}` : `Added ${name}.`;
  return goTo(visit, path`/servers/${name}`, notice, warning ? "warn" : "good");
});

const check = (freshMs: number) =>
  submit(serverList, async (visit) => {
    await checkServers(visit, freshMs);
    return goTo(visit, "/servers");
  });

const save = submit(serverForm, async (visit, form) => {
  const before = await ask(visit, getServer, visit.req.param());
  const { name } = await ask(visit, editServer, {
    ...inputOf(visit, editServer, form),
    ...authenticationOf(form, before),
  });
  return goTo(visit, path`/servers/${name}`, `Saved ${name}.`);
});

const remove = submitTo(removeServer, serverDetail, (_, { req }) => [
  "/servers",
  `Removed ${req.param("name")}.`,
]);
const sync = submitTo(syncServerNow, serverDetail, ({ name, sync_error, tool_count }) => [
  path`/servers/${name}`,
  sync_error ? undefined : `Synced ${countOf(tool_count, "tool")}.`,
]);

export const servers: Section = {
  label: "Servers",
  path: "/servers",
  icon: "server",
  needs: listServers,
  routes: new Hono<Console>()
    .get("/", show(serverList))
    .get("/_new", show(newServer))
    .post("/_new", add)
    .get("/_import", show(importForm))
    .post("/_import", runImport)
    .post("/_check", check(0))
    .post("/_watch", check(WATCH_MS))
    .route("/_native", nativeRoutes)
    .get("/:name", show(serverDetail))
    .get("/:name/edit", show(serverForm))
    .post("/:name/edit", save)
    .get("/:name/changes", show(toolChanges))
    .post("/:name/changes", approveVersions)
    .post("/:name/sync", sync)
    .post("/:name/remove", remove)
    .route("/", processRoutes(serverDetail))
    .get("/:name/tools/:published", show(toolForm))
    .post("/:name/tools/:published", saveTool)
    .route(
      "/",
      accountRoutes(serverDetail, (name) => path`/servers/${name}`),
    ),
};
