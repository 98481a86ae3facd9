import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Bench } from "./bench.ts";
import { NO_CREDENTIALS } from "./model-access.ts";
import type { CommandSettings } from "./settings.ts";

/** More than the server keeps of a reply, so that it says that this one was cut. */
const MAX_REPLY_LENGTH = 400_000;

/** Any program: it reads the message, and what it prints is the reply. */
export async function runPlainCommand(bench: Bench, settings: CommandSettings): Promise<string> {
  const { message, instructions, history, model, api } = bench.assignment;
  const request = join(bench.scratch, "request.json");
  await writeFile(request, JSON.stringify({ message, instructions, history, model }));
  let reply = "";
  const { succeeded, failure } = await bench.launch({
    args: [],
    env: {
      PATCHBAY_REQUEST: request,
      ...(model && { PATCHBAY_MODEL: model }),
      ...(api && { ...NO_CREDENTIALS, [settings.api_key_env]: api.key, [settings.base_url_env]: api.url }),
    },
    input: message,
    onLine(line) {
      if (reply.length < MAX_REPLY_LENGTH) reply += `${line}\n`;
    },
  });
  reply = reply.trimEnd();
  if (reply) bench.reporter.log("assistant", reply);
  if (!succeeded) throw failure;
  return reply.slice(0, MAX_REPLY_LENGTH);
}
