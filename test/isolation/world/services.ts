import { gate } from "../../support/agents.ts";
import { startSlack, startTelegram } from "../../support/chat-apps.ts";
import { skillText, startGitHost } from "../../support/git-host.ts";
import { serve } from "../../support/http/serve.ts";
import { startMailbox } from "../../support/mailbox.ts";
import { startModel } from "../../support/model.ts";
import { startNevermined } from "../../support/nevermined.ts";
import { startTwilio } from "../../support/twilio.ts";
import { startVendor } from "../../support/upstream/oauth.ts";
import { startUpstream } from "../../support/upstream/start.ts";
import { HOSTILE, secret, TEAMWIDE, TEXT } from "./marks.ts";

/** What a careless service says when it fails: all that it was sent to prove who is calling. */
const complaint = ({ headers, url }) =>
  `${TEXT} ${url.search} ${Object.entries(headers).filter(([name]) => /^(auth|x-)/.test(name))}`;

const REPOSITORY = "/repos/acme/skills";
const describeRepository = ({ origin }: URL) =>
  Response.json({ clone_url: `${origin}/skills.git`, html_url: origin, default_branch: "main" });

/** Everything outside Patchbay, on loopback. `settings` point Patchbay at it. */
export async function startServices() {
  const held = gate();
  const failing = () =>
    serve((_request, received) => {
      if (received.url.pathname === REPOSITORY) return describeRepository(received.url);
      const message = complaint(received);
      const status = received.url.pathname.startsWith("/hook") ? 200 : 403;
      return Response.json({ message, err: message, error: { message } }, { status });
    });
  const inputSchema = { type: "object", properties: { [TEXT]: { description: TEXT, enum: [TEXT] } } };
  const tools = [
    { name: "echo", description: TEXT, inputSchema, run: () => TEXT },
    { name: "held", description: TEXT },
    { name: "fail", description: TEXT },
    { name: TEXT, title: TEXT, description: TEXT },
  ];
  const [upstream, broken, model, git, mailbox, nevermined, telegram, slack, twilio, vendor] =
    await Promise.all([
      startUpstream({
        tools,
        instructions: TEXT,
        script: {
          "tools/call": ({ id, params }, received) =>
            params.name === "fail"
              ? Response.json({ jsonrpc: "2.0", id, error: { code: -32000, message: complaint(received) } })
              : undefined,
        },
      }),
      failing(),
      startModel(async ({ message, results, received }) => {
        if (message.includes("keep working")) await held.passed();
        if (message === "fail")
          return Response.json({ error: { message: complaint(received) } }, { status: 400 });
        if (message === "use a tool" && results.length === 0) return [{ call: "victim-server__fail" }];
        return message.includes(TEXT) ? TEXT : "Done";
      }),
      startGitHost(),
      startMailbox(),
      startNevermined(),
      startTelegram(),
      startSlack(),
      startTwilio(),
      startVendor({ tokens: { access_token: secret("access"), refresh_token: secret("refresh") } }),
    ]);
  const folder = { "skills/fetched/SKILL.md": skillText("fetched", `${TEAMWIDE} ${HOSTILE}`) };
  await git.push("acme/skills", folder);
  const github = await serve((request, { url }) => {
    if (url.pathname === "/user") return Response.json({ login: "someone" });
    if (url.pathname === REPOSITORY) return describeRepository(url);
    return fetch(new URL(url.pathname, git.api.url), { headers: request.headers, redirect: "manual" });
  });
  const configured = [mailbox, nevermined, telegram, slack, twilio];
  const servers = [upstream, broken, model, git.api, git.downloads, github, vendor, ...configured];
  return {
    ...{ upstream, model, mailbox, nevermined, telegram, slack, twilio, vendor },
    broken: new URL(broken.url).origin,
    /** Lets the runs end that were told to "keep working". */
    release: held.open,
    stop: () => Promise.all(servers.map((server) => server.stop())),
    settings: {
      ...Object.assign({}, ...configured.map(({ settings }) => settings)),
      PATCHBAY_GITHUB_API_URL: new URL(github.url).origin,
      MCP_INLINE_AUTH_ENABLED: "true",
      A2A_OUTBOUND_ENABLED: "true",
      AUDIT_LOG_CALLS: "true",
    },
  };
}
