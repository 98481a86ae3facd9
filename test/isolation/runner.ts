// A runner's side of the link. The real one needs Node, so this one answers from a table, on the real socket.
import { digest } from "../../core/ids.ts";
import { ok, restClient } from "../support/clients/rest.ts";
import { HOSTILE, TEXT } from "./world/marks.ts";

/** Within the time after which Patchbay takes a runner, or a request to it, for lost. */
const BEAT_MS = 10_000;

const changes = [{ path: TEXT, status: "modified" }];
const commit = { sha: "a1", short_sha: "a1", message: TEXT, author: TEXT, date: "2027-01-01T00:00:00.000Z" };
const checkout = () => ({
  ...{ commit_sha: "a1", ahead: 0, behind: 0, changes, withheld_paths: [], remote_error: TEXT },
  ...{ last_commit: commit, commits: [commit], files_preserved: [TEXT], previous_sha: "a0" },
});
/** Any agent of the workspace may have a sandbox here, so what comes from one does not bear the victim's mark. */
const process = { process_id: 1, command: HOSTILE, running: false, exit_code: 0, signal: null };
const output = () => ({ ...process, output: HOSTILE, omitted: 0, next_offset: 1 });

const OFFER = {
  hostname: TEXT,
  platform: "linux",
  abilities: {
    servers: { servers: [{ name: "victim-hosted", kind: "command", description: TEXT }] },
    agents: { commands: ["work"] },
    ...{ sandbox: {}, browser: {}, git: { hosts: [] }, github: {}, ssh: {} },
  },
};

/** By call, or else by ability. */
function answers(runner, { upstream }, { held, runKeys }) {
  const keyAt = async (actor, path: string) => (await ok(actor.post(`/runner/${path}/key`))).key;
  const renewKey = async ({ agent }) => void held.set(agent, await keyAt(runner, `agents/${agent}`));
  return {
    "runner.describe": () => OFFER,
    async "servers.request"({ method, headers, body }) {
      const response = await fetch(upstream.url, { method, headers, body });
      const head = { status: response.status, headers: Object.fromEntries(response.headers) };
      return { head, text: await response.text() };
    },
    "servers.status": () => ({ state: "running", log: [{ at: commit.date, text: TEXT }] }),
    "agents.check": () => ({ instance: "one", type: "command", guards_strangers: true }),
    "agents.compare": () => [],
    "agents.list": () => [],
    "agents.list_files": () => [],
    "agents.read_files": () => ({}),
    "agents.holdings": ({ agent }) => ({
      held: held.has(agent) ? digest(held.get(agent)) : null,
      entries: [],
    }),
    "agents.renew_key": renewKey,
    async "agents.start"({ agent, execution }) {
      await renewKey({ agent });
      runKeys.set(execution, await keyAt(restClient(held.get(agent)), `executions/${execution}`));
    },
    "agents.follow": () => scheduler.wait(BEAT_MS).then(() => ({ lines: [], spending: null, outcome: null })),
    ...{ "sandbox.start": output, "sandbox.read": output, "sandbox.stop": () => process },
    "sandbox.list": () => [process],
    "browser.use": ({ tool }) => ({
      ...{ text: HOSTILE, failed: false },
      capture: tool.includes("screenshot") ? { media_type: "image/png", base64: btoa(HOSTILE) } : undefined,
    }),
    ...{ git: checkout, github: checkout },
    "ssh.grant": () => ({
      host: "localhost",
      port: 22,
      user: "someone",
      folder: TEXT,
      expires_at: Date.now(),
    }),
  };
}

/** Connects with this token. Its runs never end by themselves, and `asked` lists all else that it is asked to do. */
export async function connectRunner(token: string, services) {
  const runner = restClient(token);
  const keys = { held: new Map<string, string>(), runKeys: new Map<string, string>() };
  const table = answers(runner, services, keys);
  const asked = [];
  const { webSocket: socket } = await runner.gateway.fetch("/runner/link", {
    headers: { ...runner.headers, upgrade: "websocket" },
  });
  const send = (text: string) => socket.readyState === WebSocket.OPEN && socket.send(text);
  socket.addEventListener("message", async ({ data }) => {
    const { id, call, input } = data === "pong" ? {} : JSON.parse(data);
    if (!call) return;
    if (call !== "agents.follow") asked.push({ call, input });
    const answer = table[call] ?? table[call.split(".")[0]];
    send(JSON.stringify({ id, output: (await answer?.(input)) ?? null }));
  });
  socket.accept();
  const heartbeat = setInterval(() => send("ping"), BEAT_MS);
  return { ...runner, ...keys, asked, stop: () => clearInterval(heartbeat) };
}
