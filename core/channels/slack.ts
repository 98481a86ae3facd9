// Slack's Web API, Events API and slash commands.

import { createHmac } from "node:crypto";
import { z } from "zod";
import type { Place } from "../../schema/channels.ts";
import { parseInput } from "../calls/perform.ts";
import { Failure } from "../failure.ts";
import { ENTITIES, escapeMarkup } from "../text.ts";
import { joinUrl } from "../url.ts";
import { type Bot, type ChatApp, type Group, MAX_GROUPS, type News, type Webhook } from "./chat-app.ts";
import { checkProof, jsonOf, post, refusal, slowDown } from "./vendor.ts";

const API_URL = "https://slack.com/api";
const MAX_SKEW_SECONDS = 300;
const GROUPS_PER_PAGE = 200;
/** Messages of other subtypes are edits, joins and the like. */
const SPOKEN = [undefined, "file_share", "thread_broadcast"];

type Client = Pick<Bot, "platform" | "token">;

const vendorOf = ({ token }: Client) => ({ name: "Slack", secret: token });

/** Every method takes a form. Only some take JSON. */
async function call<Result>(
  client: Client,
  method: string,
  fields: Record<string, string | undefined> = {},
): Promise<Result> {
  const vendor = vendorOf(client);
  const url = joinUrl(client.platform.settings.PATCHBAY_SLACK_API_URL ?? API_URL, method);
  const form = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) if (value !== undefined) form.set(name, value);
  const reply = await post(vendor, url, { authorization: `Bearer ${client.token}` }, form);
  if (reply.status === 429) throw slowDown(vendor, reply.headers.get("retry-after"));
  const result = jsonOf<Result & { ok: boolean; error?: string; needed?: string }>(vendor, reply);
  if (result.ok) return result;
  throw refusal(vendor, result.needed ? `${result.error} (it needs ${result.needed})` : result.error);
}

export async function identify(client: Client): Promise<{ botId: string; botName: string; team: string }> {
  const me = await call<{ user_id: string; user: string; team: string }>(client, "auth.test");
  return { botId: me.user_id, botName: me.user, team: me.team };
}

function checkSignature({ secret }: Bot, { headers, body }: Webhook): void {
  const time = headers.get("x-slack-request-timestamp");
  const signature = createHmac("sha256", secret).update(`v0:${time}:${body}`).digest("hex");
  checkProof("Slack", headers.get("x-slack-signature"), `v0=${signature}`);
  if (!(Math.abs(Date.now() / 1000 - Number(time)) <= MAX_SKEW_SECONDS))
    throw new Failure("unauthenticated", "This request was signed more than five minutes from now.");
}

/** What the person typed: Slack wraps addresses and links in angle brackets, and escapes those that were typed. */
export function typed({ channel }: Bot, text: string): string {
  const bare = text
    .replaceAll(`<@${channel.botId}>`, "")
    .replace(/<mailto:([^|<>]+)(?:\|[^<>]*)?>/g, "$1")
    .replace(/<(https?:[^|<>]+)(?:\|[^<>]*)?>/g, "$1");
  const signs = Object.entries(ENTITIES).toReversed();
  return signs.reduce((plain, [sign, entity]) => plain.replaceAll(entity, sign), bare).trim();
}

const slashCommand = z.object({
  command: z.string(),
  text: z.string().default(""),
  user_id: z.string(),
  trigger_id: z.string(),
});

/** Nobody else sees a slash command, wherever it is typed, so it is answered in private too. */
function readCommand(bot: Bot, body: string): News {
  const form = Object.fromEntries(new URLSearchParams(body));
  if (form.ssl_check) return {};
  const { command, text, user_id: account, trigger_id: id } = parseInput(slashCommand, form);
  const place = { chat: account };
  return { message: { id, account, place, text: typed(bot, `${command} ${text}`), isPrivate: true } };
}

const messageEvent = z.object({
  type: z.enum(["message", "app_mention"]),
  subtype: z.string().optional(),
  bot_id: z.string().nullish(),
  user: z.string(),
  channel: z.string(),
  channel_type: z.string().optional(),
  text: z.string().default(""),
  ts: z.string(),
  thread_ts: z.string().optional(),
});

function readEvent(bot: Bot, body: string): News {
  const { type, challenge, event } = JSON.parse(body);
  if (type === "url_verification") return { answer: { challenge } };
  const { data: said } = messageEvent.safeParse(event);
  if (!said || said.bot_id || said.user === bot.channel.botId || !SPOKEN.includes(said.subtype)) return {};
  const isPrivate = said.channel_type === "im";
  if (!isPrivate && !said.text.includes(`<@${bot.channel.botId}>`)) return {};
  const { channel: chat, ts, thread_ts: thread = isPrivate ? undefined : ts } = said;
  return {
    message: {
      // Not the event's id: one message can come both as a `message` and as an `app_mention`.
      id: `${chat} ${ts}`,
      account: said.user,
      text: typed(bot, said.text),
      isPrivate,
      place: { chat, thread, replyTo: ts },
    },
  };
}

const threadOf = ({ thread, replyTo }: Place): string | undefined => thread ?? replyTo;

interface Conversations {
  channels: { id: string; name: string; is_private: boolean }[];
  response_metadata?: { next_cursor?: string };
}

export const app: ChatApp = {
  read(bot, webhook) {
    checkSignature(bot, webhook);
    const isForm = webhook.headers.get("content-type")?.startsWith("application/x-www-form-urlencoded");
    return (isForm ? readCommand : readEvent)(bot, webhook.body);
  },

  async say(bot, place, text, as) {
    const { ts } = await call<{ ts: string }>(bot, "chat.postMessage", {
      channel: place.chat,
      thread_ts: threadOf(place),
      // Mentions and disguised links are written in angle brackets. A bare @channel counts only with `link_names`.
      text: escapeMarkup(text),
      mrkdwn: String(as === "styled"),
      // A preview would fetch whatever address the agent was talked into writing.
      unfurl_links: "false",
      unfurl_media: "false",
    });
    return ts;
  },

  async speak(bot, place, mp3) {
    const { upload_url, file_id } = await call<{ upload_url: string; file_id: string }>(
      bot,
      "files.getUploadURLExternal",
      { filename: "reply.mp3", length: String(mp3.size) },
    );
    const { ok, status } = await post(vendorOf(bot), upload_url, {}, mp3);
    if (!ok) throw refusal(vendorOf(bot), `HTTP ${status} for the upload`);
    await call(bot, "files.completeUploadExternal", {
      files: JSON.stringify([{ id: file_id, title: "Voice reply" }]),
      channel_id: place.chat,
      thread_ts: threadOf(place),
    });
  },

  async groups(bot) {
    const groups: Group[] = [];
    let cursor: string | undefined;
    for (let asked = 0; asked < MAX_GROUPS; asked += GROUPS_PER_PAGE) {
      const page = await call<Conversations>(bot, "users.conversations", {
        types: "public_channel,private_channel",
        exclude_archived: "true",
        limit: String(GROUPS_PER_PAGE),
        cursor,
      });
      for (const { id, name, is_private } of page.channels)
        groups.push({ chat: id, title: name, kind: is_private ? "private_channel" : "public_channel" });
      cursor = page.response_metadata?.next_cursor;
      if (!cursor) break;
    }
    return groups;
  },
};
