// Stand-ins for Telegram and Slack, written from their documentation. Each has one bot, and Slack a spare one.
import { createHmac } from "node:crypto";
import { expect, vi } from "vitest";
import { type Actor, ok } from "./clients/actor.ts";
import { serve } from "./http/serve.ts";

/** What the bot has posted, and `refusals`: the answers that its next posts get in place of success. */
function outbox() {
  const sent = [];
  let read = 0;
  return {
    sent,
    refusals: [] as Response[],
    /** Waits for a post that has not been read yet. */
    async next() {
      await vi.waitFor(() => expect(sent.length).toBeGreaterThan(read), { timeout: 10_000, interval: 20 });
      return sent[read++];
    },
  };
}

export const telegramError = (error_code: number, description: string, parameters?: object) =>
  Response.json({ ok: false, error_code, description, parameters }, { status: error_code });

export async function startTelegram() {
  const token = "7001:AAHtest-token_0123456789";
  const box = outbox();
  const webhook = { url: "", secret_token: "" };
  let lastId = 0;
  const server = await serve(async (request, { url, headers }) => {
    const [, bot, method] = url.pathname.split("/");
    if (bot !== `bot${token}`) return telegramError(401, "Unauthorized");
    const input = headers["content-type"].includes("json")
      ? await request.json()
      : Object.fromEntries(await request.formData());
    const result = (result: unknown) => Response.json({ ok: true, result });
    if (method === "getMe")
      return result({ id: 7001, is_bot: true, first_name: "Bot", username: "test_bot" });
    if (method === "setWebhook") return result(Boolean(Object.assign(webhook, input)));
    if (method === "deleteWebhook") return result(Boolean(Object.assign(webhook, { url: "" })));
    if (method !== "sendMessage" && method !== "sendVoice") return telegramError(404, "Not Found");
    if (input.text?.length > 4096) return telegramError(400, "Bad Request: message is too long");
    if (box.refusals.length > 0) return box.refusals.shift();
    box.sent.push({ ...input, method });
    return result({ message_id: ++lastId });
  });

  const connect = async (owner: Actor, agent: { path: string }) => {
    await ok(owner.put(`${agent.path}/channels/telegram`, { bot_token: token }));
    const { url } = webhook;
    const deliver = (update: object | string, secret = webhook.secret_token) =>
      owner.gateway.fetch(url, {
        method: "POST",
        headers: { "content-type": "application/json", "x-telegram-bot-api-secret-token": secret },
        body: typeof update === "string" ? update : JSON.stringify({ update_id: ++lastId, ...update }),
      });
    const message = (from: number, text?: string, more = {}) => ({
      message: {
        ...{ message_id: ++lastId, date: 1, text },
        ...{ from: { id: from, is_bot: false }, chat: { id: from, type: "private" } },
        ...more,
      },
    });
    /** Writes to the bot, and gives the text of its reply. */
    const ask = async (from: number, text: string, more = {}): Promise<string> => {
      expect((await deliver(message(from, text, more))).status).toBe(200);
      return (await box.next()).text;
    };
    return { ...box, webhook, deliver, message, ask };
  };
  return { ...server, token, connect, settings: { PATCHBAY_TELEGRAM_API_URL: server.url } };
}

export async function startSlack() {
  const secrets = { bot_token: "xoxb-1-test-token", signing_secret: "0123456789abcdef0123456789abcdef" };
  const spareToken = "xoxb-2-spare-token";
  const bots = { [secrets.bot_token]: "UBOT", [spareToken]: "USPARE" };
  const box = outbox();
  const channels = [
    { id: "C1", name: "general", is_private: false },
    { id: "C2", name: "plans", is_private: true },
  ];
  let upload: string;
  let count = 0;
  const newTs = () => `1700000000.${String(++count).padStart(6, "0")}`;
  const server = await serve((_request, { url, headers, body }) => {
    if (url.pathname === "/upload") {
      upload = body;
      return new Response("OK");
    }
    const result = (fields: object) => Response.json({ ok: true, ...fields });
    const user_id = bots[headers.authorization?.replace("Bearer ", "")];
    if (!user_id) return result({ ok: false, error: "invalid_auth" });
    const method = url.pathname.replace("/api/", "");
    const input = Object.fromEntries(new URLSearchParams(body));
    if (method === "auth.test") return result({ user_id, user: "test_bot", team: "Test team" });
    if (method === "users.conversations") {
      // Slack may give fewer than the limit.
      const at = Number(input.cursor ?? 0);
      const next_cursor = channels[at + 1] ? String(at + 1) : "";
      return result({ channels: [channels[at]], response_metadata: { next_cursor } });
    }
    if (method === "files.getUploadURLExternal")
      return result({ upload_url: `${server.url}/upload`, file_id: "F1" });
    if (method !== "chat.postMessage" && method !== "files.completeUploadExternal")
      return result({ ok: false, error: "unknown_method" });
    if (box.refusals.length > 0) return box.refusals.shift();
    box.sent.push({ ...input, method, ...(input.files && { upload }) });
    return result({ ts: newTs() });
  });

  const connect = async (owner: Actor, agent: { path: string }, bot_token = secrets.bot_token) => {
    const { webhook_url } = await ok(owner.put(`${agent.path}/channels/slack`, { ...secrets, bot_token }));
    const deliver = (payload: object, { secret = secrets.signing_secret, age = 0 } = {}) => {
      const isForm = payload instanceof URLSearchParams;
      const body = isForm ? String(payload) : JSON.stringify(payload);
      const time = String(Math.floor(Date.now() / 1000) - age);
      const headers = {
        "content-type": isForm ? "application/x-www-form-urlencoded" : "application/json",
        "x-slack-request-timestamp": time,
        "x-slack-signature": `v0=${createHmac("sha256", secret).update(`v0:${time}:${body}`).digest("hex")}`,
      };
      return owner.gateway.fetch(webhook_url, { method: "POST", headers, body });
    };
    const message = (user: string, text: string, more = {}) => ({
      type: "event_callback",
      event_id: `Ev${++count}`,
      event: { type: "message", channel_type: "im", channel: `D${user}`, user, text, ts: newTs(), ...more },
    });
    const ask = async (user: string, text: string, more = {}): Promise<string> => {
      expect((await deliver(message(user, text, more))).status).toBe(200);
      return (await box.next()).text;
    };
    return { ...box, deliver, message, ask };
  };
  return {
    ...server,
    secrets,
    spareToken,
    connect,
    settings: { PATCHBAY_SLACK_API_URL: `${server.url}/api` },
  };
}

/** Signs an account in to a connected bot, with the code from the mailbox. */
export async function signInTo(bot, account: string | number, email: string, { nextCode }): Promise<string> {
  await bot.ask(account, `/login ${email}`);
  return bot.ask(account, `/login ${await nextCode(email)}`);
}
