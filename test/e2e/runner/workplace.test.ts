import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { newAgent } from "../../support/agents.ts";
import { ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { serve } from "../../support/http/serve.ts";
import { auditedCalls, newUser, newWorkspaceOf, unique } from "../../support/make.ts";
import { adminWindow, inspect } from "../console/browser.ts";
import { atEnd } from "../support/cleanup.ts";
import { type Patchbay, startPatchbay } from "../support/patchbay.ts";
import { isAlive, startRunner } from "../support/runner.ts";

const PATIENT = { timeout: 30_000 };
const SLOW = { timeout: 240_000 };

let patchbay: Patchbay;
let runner: Awaited<ReturnType<typeof startRunner>>;

beforeAll(async () => {
  patchbay = await startPatchbay();
  // Chromium's own sandbox does not start as root, or in most containers.
  runner = await startRunner(patchbay.url, patchbay.admin, {
    sandbox: null,
    browser: { args: ["--no-sandbox"] },
  });
});

/** Runs an agent that makes these calls, one after another, and gives what each answered. */
async function work(grants: string[], steps: [string, object?][], owner = patchbay.admin) {
  const script = ({ results }) => {
    const [call, input = {}] = steps[results.length] ?? [];
    return call ? [{ call, with: input }] : "Done.";
  };
  const agent = await newAgent(owner, script, { name: unique("worker"), grants });
  atEnd(() => agent.model.stop());
  const execution = await agent.run("Go");
  expect(execution).toMatchObject({ status: "success" });
  return { agent, id: execution.execution_id, results: agent.model.prompts.at(-1).results };
}

test("commands run in the execution's own folder, and what is left running ends with the execution", async () => {
  const { agent, id, results } = await work(
    ["sandbox"],
    [
      ["sandbox__run_startup_script"],
      [
        "sandbox__run_command",
        { command: "mkdir .patchbay; echo 'echo started' > .patchbay/start.sh; pwd; env; exit 4" },
      ],
      ["sandbox__run_startup_script"],
      [
        "sandbox__start_process",
        {
          command: "setsid sleep 600 & echo $! ready; sleep 1; echo later; wait",
          wait_for: "ready",
          wait_seconds: 30,
        },
      ],
      ["sandbox__read_output", { process_id: 3, wait_for: "later", wait_seconds: 30 }],
      ["sandbox__run_command", { command: "seq 100000" }],
      ["sandbox__run_command", { command: "sleep 600", timeout_seconds: 0.2 }],
      ["sandbox__start_process", { command: "sleep 600", wait_seconds: 0 }],
      ["sandbox__stop_process", { process_id: 6 }],
      ["sandbox__list_processes"],
    ],
  );
  const [missing, first, startup, server, later, long, slow, , stopped, listed] = results.map((text) =>
    JSON.parse(text),
  );
  const folder = join(runner.folder, "agents", agent.id, "executions", id);

  expect(missing.code).toBe("not_found");
  expect(first).toMatchObject({ exit_code: 4, timed_out: false, output: expect.stringContaining(folder) });
  expect(first.output).not.toContain(runner.token);
  expect(startup).toMatchObject({ exit_code: 0, output: "started\n" });
  expect(later).toMatchObject({ running: true, output: expect.stringContaining("ready\nlater") });
  expect(long.output).toMatch(/100000\n$/);
  expect(long.omitted + long.output.length).toBe(588_895);
  expect(slow).toMatchObject({ timed_out: true, signal: "SIGTERM" });
  expect(stopped.running).toBe(false);
  expect(listed.processes.filter(({ running }) => running)).toMatchObject([{ process_id: 3 }]);

  await expect
    .poll(() => isAlive(Number.parseInt(server.output, 10)) || existsSync(folder), PATIENT)
    .toBe(false);
  await auditedCalls(patchbay.admin, { server: "sandbox", execution_id: id }, results.length);
});

test("the tools are an agent's only by grant, and say so when there is no runner", async () => {
  const run: [string, object] = ["sandbox__run_command", { command: "true" }];
  const { agent, results } = await work(
    ["sandbox@read"],
    [run, ["browser__snapshot"], ["sandbox__list_processes"]],
  );
  expect(results).toEqual([
    expect.stringContaining("Unknown tool"),
    expect.stringContaining("Unknown tool"),
    '{"processes":[]}',
  ]);
  expect((await ok(patchbay.admin.get(agent.path))).grants).toEqual(["sandbox@read"]);

  expect(await rpcClient(patchbay.admin).toolNames("sandbox")).toEqual([]);
  expect((await patchbay.admin.post("/api/sandbox/commands", run[1])).status).toBe(403);

  const elsewhere = await work(["sandbox"], [run], await newWorkspaceOf(patchbay.admin));
  expect(JSON.parse(elsewhere.results[0]).code).toBe("runner_lacks_ability");
});

test(
  "a screenshot and a recording of a local page are kept, and shown on the execution's page",
  SLOW,
  async () => {
    const page = `<title>Shop</title><h1>Basket</h1><button onclick="this.textContent = 'Paid'">Pay</button>`;
    const site = await serve(() => new Response(page, { headers: { "content-type": "text/html" } }));
    atEnd(() => site.stop());

    const { agent, id, results } = await work(
      ["browser"],
      [
        ["browser__navigate", { url: "file:///no-such-page.html" }],
        ["browser__navigate", { url: site.url }],
        ["browser__start_recording"],
        ["browser__click", { target: "button" }],
        ["browser__snapshot"],
        ["browser__screenshot", { caption: "After <paying>" }],
        ["browser__stop_recording"],
      ],
    );

    expect(results).toEqual([
      expect.stringContaining("invalid_input"),
      expect.stringContaining("Shop"),
      expect.stringContaining("started"),
      expect.not.stringContaining("runner_failed"),
      expect.stringContaining('button "Paid"'),
      expect.stringContaining("[image]"),
      expect.stringContaining("Kept as evidence"),
    ]);
    const path = `${agent.path}/executions/${id}/evidence`;
    const { evidence } = await ok(patchbay.admin.get(path));
    expect(evidence).toMatchObject([
      { media_type: "image/png", caption: "After <paying>" },
      { media_type: "video/mp4" },
    ]);
    expect(
      (await (await newUser(patchbay.admin)).get(`${path}/${evidence[0].id}`)).status,
    ).toBeGreaterThanOrEqual(403);
    await expect.poll(() => readdirSync(join(runner.folder, "browsers")), PATIENT).toEqual([]);

    const window = await adminWindow(patchbay);
    await inspect(window, `/agents/${agent.name}/executions/${id}`, "evidence");
    const image = window.getByAltText("Screenshot");
    await image.scrollIntoViewIfNeeded();
    await expect.poll(() => image.evaluate((shown) => shown.naturalWidth), PATIENT).toBe(1280);
    await expect
      .poll(() => window.locator("video").evaluate((film) => film.videoWidth), PATIENT)
      .toBeGreaterThan(0);
  },
);

test("the browser fills in a form, answers a dialog and reports what the page did", SLOW, async () => {
  const page = `<input><select><option>S<option>L</select><p draggable=true>From</p><h1>To</h1>
    <button onclick="setTimeout(() => console.warn('sure:', confirm('Sure?')))">Ask</button><script>fetch("/stock")</script>`;
  const site = await serve(() => new Response(page, { headers: { "content-type": "text/html" } }));
  atEnd(() => site.stop());
  const state =
    "() => [...document.querySelectorAll('input, select')].map((one) => one.value) + ' ' + innerWidth";

  const { results } = await work(
    ["browser"],
    [
      ["browser__navigate", { url: `${site.url}/first` }],
      ["browser__navigate", { url: `${site.url}/second` }],
      ["browser__navigate_back"],
      ["browser__wait_for", { text: "Ask" }],
      ["browser__type", { target: "input", text: "añ" }],
      ["browser__press_key", { key: "o" }],
      ["browser__select_option", { target: "select", values: ["L"] }],
      ["browser__resize", { width: 500, height: 400 }],
      ["browser__hover", { target: "h1" }],
      ["browser__drag", { startTarget: "p", endTarget: "h1" }],
      ["browser__click", { target: "button" }],
      ["browser__handle_dialog", { accept: true }],
      ["browser__screenshot", { target: "h1", type: "jpeg" }],
      ["browser__evaluate", { function: state }],
      ["browser__console_messages"],
      ["browser__network_requests"],
      ["browser__tabs", { action: "list" }],
      ["browser__click", { target: "#absent" }],
    ],
  );

  expect(results.slice(0, -1).filter((text) => text.startsWith('{"error"'))).toEqual([]);
  expect(results.slice(-6)).toEqual(
    ["[image]", "año,L 500", "sure: true", "/stock", "/first", "runner_failed"].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test("an agent on a runner has its sandbox on that runner, in the folder that it works in", async () => {
  const program = `
    fs.writeFileSync("built.txt", "by the agent");
    const { PATCHBAY_URL, PATCHBAY_RUN_KEY } = process.env;
    fetch(PATCHBAY_URL + "/api/sandbox/commands", {
      method: "POST",
      headers: { authorization: "Bearer " + PATCHBAY_RUN_KEY, "content-type": "application/json" },
      body: JSON.stringify({ command: "cat built.txt" }),
    }).then((response) => response.text()).then(console.log);`;
  const config = { sandbox: null, agents: { build: { command: process.execPath, args: ["-e", program] } } };
  const own = await startRunner(patchbay.url, patchbay.admin, config, { name: "yard" });
  const runtime = { type: "runner", runner: "yard", command: "build" };
  const { id } = await ok(
    patchbay.admin.post("/api/agents", { name: "builder", runtime, grants: ["sandbox"] }),
  );

  const { response } = await ok(patchbay.admin.post("/api/agents/builder/chat", { message: "Go" }));

  expect(JSON.parse(response)).toMatchObject({ exit_code: 0, output: "by the agent" });
  own.signal("SIGTERM");
  await own.ended;
  expect(existsSync(join(own.folder, "agents", id, "work/built.txt"))).toBe(true);
});
