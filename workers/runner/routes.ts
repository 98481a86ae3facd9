import { Hono } from "hono";
import { greeters } from "../../core/catalogue.ts";
import { Failure } from "../../core/failure.ts";
import { recogniseRunner } from "../../core/runners/runner.ts";
import { welcome } from "../../core/runners/welcome.ts";
import type { App } from "../bindings.ts";

/** What a runner calls, with its own token. */
export const runnerRoutes = new Hono<App>();

runnerRoutes.get("/runner/link", async ({ env: { platform }, req }) => {
  const runner = await recogniseRunner(platform, req.raw);
  if (req.header("upgrade")?.toLowerCase() !== "websocket")
    throw new Failure("invalid_input", "This address takes the WebSocket of `patchbay runner`.");
  const response = await platform.runner(runner.id).fetch(req.raw);
  platform.defer(welcome(platform, runner, greeters));
  return response;
});
