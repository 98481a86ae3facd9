// A question is a server's request to its client: for a person's input, a model's completion, or the client's roots.
import { holdsPartOf, holdsServer } from "../../calls/caller.ts";
import { openContext } from "../../calls/context.ts";
import { subscribe } from "../../calls/switchboard.ts";
import { Failure } from "../../failure.ts";
import { asObject, type JsonObject, parseJson } from "../../json.ts";
import { directoryOf } from "../../registry/directory.ts";
import { upstreamFailure } from "../../upstream/upstream.ts";
import { mayUse } from "../visibility.ts";
import type { RelayedCall } from "./call.ts";
import { answerTopic, mailboxOf } from "./mailbox.ts";

export const CAPABILITY_FOR = new Map<unknown, string>([
  ["elicitation/create", "elicitation"],
  ["sampling/createMessage", "sampling"],
  ["roots/list", "roots"],
]);

/** What the client would have had to declare to be asked this, if it did not. */
function lacking(capabilities: JsonObject, { method, params }: JsonObject): string | undefined {
  const capability = CAPABILITY_FOR.get(method);
  if (!capability) return `support for ${String(method).slice(0, 100)}`;
  if (!capabilities[capability]) return `the ${capability} capability`;
  const features = asObject(capabilities[capability]);
  const { mode = "form", tools } = asObject(params);
  if (capability === "sampling") return tools && !features.tools ? "sampling with tools" : undefined;
  // An elicitation capability that names no mode means forms.
  const hasMode = Object.hasOwn(features, String(mode)) || (mode === "form" && !features.url);
  return capability === "roots" || hasMode ? undefined : `elicitation in ${String(mode).slice(0, 20)} mode`;
}

/** Why a question cannot be put to the call's client. */
export function obstacleTo(
  { request, upstream, link }: RelayedCall,
  question: JsonObject,
): Failure | undefined {
  const because = (reason: string): Failure =>
    upstreamFailure(upstream, "client_cannot_answer", `needs an answer from the client, ${reason}`);
  const missing = lacking(request.client.capabilities, question);
  if (missing) return because(`which has not declared ${missing}. Use a client that has it.`);
  if (request.modern && !link.sessionId && question.id !== undefined)
    return because("but keeps no session in which to wait for that of a 2026 client. Use a 2025 client.");
  if (!request.modern && !request.channel.interactive)
    return because("which can be asked only in a single request that accepts text/event-stream.");
  return undefined;
}

/** A person can take minutes to answer, and the caller's rights may have changed meanwhile. */
async function checkStillGranted({ context, server, request, name }: RelayedCall): Promise<void> {
  const { id, name: serverName } = server.registration;
  const current = await openContext(context);
  const source = (await directoryOf(current)).sources.get(serverName);
  const { caller } = current;
  const granted =
    request.method === "prompts/get" || request.method === "resources/read"
      ? (holdsServer(context.caller, id) ? holdsServer : holdsPartOf)(caller, id)
      : source?.tools.values().some((tool) => mayUse(caller, tool) && (name ?? tool.name) === tool.name);
  if (source?.id !== id || !granted)
    throw new Failure(
      "access_denied",
      "The grant for this call was taken away while it waited for an answer.",
    );
}

/** Asks a 2025 client, on the call's own stream, and gives its `result` or `error`. Aborting takes the question back. */
export async function askClient(
  call: RelayedCall,
  { method, params }: JsonObject,
  signal: AbortSignal,
): Promise<JsonObject> {
  const { channel, headers } = call.request;
  // Servers count their ids from zero, and a client may be talking to several.
  const id = crypto.randomUUID();
  const answer = Promise.withResolvers<string>();
  const listening = new AbortController();
  const takeBack = (): void => {
    channel.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: id } });
    answer.reject(signal.reason);
  };
  try {
    const mailbox = mailboxOf(call.context, headers);
    await subscribe(mailbox, answerTopic(id), listening.signal, answer.resolve, answer.reject);
    signal.throwIfAborted();
    signal.addEventListener("abort", takeBack, { signal: listening.signal });
    channel.send({ jsonrpc: "2.0", id, method, params });
    const { result, error } = asObject(parseJson(await answer.promise));
    listening.abort();
    await checkStillGranted(call);
    return result ? { result } : { error };
  } finally {
    listening.abort();
  }
}
