// Telegram's Bot API.
import { eq } from "drizzle-orm";
import { z } from "zod";
import { channelGroups, type Place } from "../../schema/channels.ts";
import { ENTITIES } from "../text.ts";
import { joinUrl } from "../url.ts";
import { type Bot, type ChatApp, type Incoming, MAX_GROUPS, type News } from "./chat-app.ts";
import { checkProof, jsonOf, post, refusal, slowDown } from "./vendor.ts";

const API_URL = "https://api.telegram.org";
/** A tag for a style or a web link, an entity, or else a bare sign, which would make Telegram refuse the message. */
const MARKUP =
  /<\/?(?:b|strong|i|em|u|s|code|pre|blockquote)>|<a href="https?:[^"<>]*">|<\/a>|&(?:lt|gt|amp|quot|#\d+);|[<>&]/g;

export const styled = (text: string): string => text.replace(MARKUP, (found) => ENTITIES[found] ?? found);

type Client = Pick<Bot, "platform" | "token">;

interface Answer<Result> {
  ok: boolean;
  result: Result;
  description?: string;
  parameters?: { retry_after?: number };
}

async function call<Result>(
  { platform, token }: Client,
  method: string,
  input: object = {},
): Promise<Result> {
  const vendor = { name: "Telegram", secret: token };
  const url = joinUrl(platform.settings.PATCHBAY_TELEGRAM_API_URL ?? API_URL, `bot${token}/${method}`);
  const reply = await (input instanceof FormData
    ? post(vendor, url, {}, input)
    : post(vendor, url, { "content-type": "application/json" }, JSON.stringify(input)));
  const { ok, result, description, parameters } = jsonOf<Answer<Result>>(vendor, reply);
  if (ok) return result;
  throw reply.status === 429 ? slowDown(vendor, parameters?.retry_after) : refusal(vendor, description);
}

export async function identify(client: Client): Promise<{ botId: string; botName: string }> {
  const { id, username } = await call<{ id: number; username: string }>(client, "getMe");
  return { botId: String(id), botName: username };
}

export async function setWebhook(client: Client, url: string, secret: string): Promise<void> {
  const allowed_updates = ["message", "my_chat_member"];
  await call(client, "setWebhook", { url, secret_token: secret, allowed_updates });
}

export async function deleteWebhook(client: Client): Promise<void> {
  await call(client, "deleteWebhook");
}

/** Telegram's ids have at most 52 bits. */
const id = z.int().transform(String);
const chat = z.object({ id, type: z.string(), title: z.string().default("") });
const message = z.object({
  message_id: id,
  chat,
  from: z.object({ id, is_bot: z.boolean() }).optional(),
  sender_chat: z.object({}).optional(),
  text: z.string().optional(),
  caption: z.string().optional(),
  is_topic_message: z.boolean().optional(),
  message_thread_id: id.optional(),
  reply_to_message: z.object({ from: z.object({ id }).optional() }).optional(),
  left_chat_member: z.object({ id }).optional(),
  migrate_to_chat_id: id.optional(),
});
const update = z.object({
  message: message.optional(),
  my_chat_member: z.object({ chat, new_chat_member: z.object({ status: z.string() }) }).optional(),
});

function incoming({ channel }: Bot, said: z.output<typeof message>): Incoming | undefined {
  const { from, chat, message_id, text = said.caption ?? "" } = said;
  // What an anonymous admin or a channel posts has a made-up sender, which is not always a bot.
  if (!from || from.is_bot || said.sender_chat) return undefined;
  const bare = text.replace(new RegExp(`@${channel.botName}\\b`, "gi"), "");
  const isPrivate = chat.type === "private";
  const isAddressed = bare !== text || said.reply_to_message?.from?.id === channel.botId;
  if (!isPrivate && !(text && (isAddressed || channel.triggerMode === "all"))) return undefined;
  const thread = said.is_topic_message ? said.message_thread_id : undefined;
  return {
    id: `${chat.id} ${message_id}`,
    account: from.id,
    text: bare.trim(),
    isPrivate,
    place: { chat: chat.id, thread, replyTo: message_id },
  };
}

function membership({ id, type, title }: z.output<typeof chat>, hasLeft: boolean): News {
  if (type === "private") return {};
  return hasLeft ? { left: id } : { joined: { chat: id, title, kind: type } };
}

function addressOf({ chat, thread, replyTo }: Place): object {
  return {
    chat_id: chat,
    ...(thread && { message_thread_id: Number(thread) }),
    ...(replyTo && { reply_parameters: { message_id: Number(replyTo), allow_sending_without_reply: true } }),
  };
}

export const app: ChatApp = {
  read(bot, { headers, body }) {
    checkProof("Telegram", headers.get("x-telegram-bot-api-secret-token"), bot.secret);
    const { message: said, my_chat_member: change } = update.safeParse(JSON.parse(body)).data ?? {};
    if (change) return membership(change.chat, ["left", "kicked"].includes(change.new_chat_member.status));
    if (!said) return {};
    // A group that becomes a supergroup goes on under another id.
    const hasLeft = said.migrate_to_chat_id !== undefined || said.left_chat_member?.id === bot.channel.botId;
    return { ...membership(said.chat, hasLeft), message: incoming(bot, said) };
  },

  /** Without a `parse_mode` nothing in the text is markup. */
  async say(bot, place, text, as) {
    const content = as === "styled" ? { text: styled(text), parse_mode: "HTML" } : { text };
    const input = { ...addressOf(place), ...content, link_preview_options: { is_disabled: true } };
    return String((await call<{ message_id: number }>(bot, "sendMessage", input)).message_id);
  },

  async speak(bot, place, mp3) {
    const form = new FormData();
    for (const [name, value] of Object.entries(addressOf(place)))
      form.set(name, typeof value === "string" ? value : JSON.stringify(value));
    form.set("voice", mp3, "reply.mp3");
    await call(bot, "sendVoice", form);
  },

  groups: ({ store, channel }) =>
    store
      .select(channelGroups, eq(channelGroups.channelId, channel.id))
      .orderBy(channelGroups.chat)
      .limit(MAX_GROUPS),
};
