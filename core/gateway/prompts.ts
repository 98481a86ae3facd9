import { holdsServer } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { type Destination, travel } from "../calls/road.ts";
import { asObject, parseJson } from "../json.ts";
import { RPC, rpcError } from "../protocol/rpc.ts";
import type { Directory, Source } from "../registry/directory.ts";
import { publishedName } from "../registry/names.ts";
import type { Server } from "../registry/servers.ts";
import type { Answer } from "../upstream/exchange.ts";
import { preparedList } from "./prepared-list.ts";
import { relay } from "./relay.ts";
import type { McpRequest, Method } from "./request.ts";
import { withMentions } from "./resources/mentions.ts";
import { verdictOf } from "./verdict.ts";
import { entriesOf, unknownName, type View, viewOf } from "./visibility.ts";

interface Prompt {
  source: Source;
  server: Server;
  /** The name that its server knows it by. */
  name: string;
  definition: string;
}

const published = new WeakMap<Directory, Map<string, Prompt>>();

function promptsOf(source: Source): Prompt[] {
  const { server } = source;
  if (!server) return [];
  return entriesOf(source, "prompt").map(({ name, definition }) => ({ source, server, name, definition }));
}

/** Every prompt at an endpoint, granted or not, by the name that it has there. */
function promptsAt({ directory, endpoint }: View): Map<string, Prompt> {
  if (endpoint.server !== null) {
    const source = directory.sources.get(endpoint.server);
    return new Map(source && promptsOf(source).map((prompt) => [prompt.name, prompt]));
  }
  let prompts = published.get(directory);
  if (!prompts) {
    prompts = new Map();
    for (const prompt of directory.sources.values().flatMap(promptsOf))
      prompts.set(publishedName(prompt.source.name, prompt.name, prompts), prompt);
    published.set(directory, prompts);
  }
  return prompts;
}

/** The destination, on the road, of a request about a prompt. */
export async function resolvePrompt(
  context: Context,
  { endpoint }: McpRequest,
  name: string,
  run: (context: Context, prompt: Prompt) => Promise<Answer>,
): Promise<Destination<Answer>> {
  const prompt = promptsAt(await viewOf(context, endpoint)).get(name);
  const place = { server: prompt?.source ?? null, name: prompt?.name ?? name };
  if (!prompt || !holdsServer(context.caller, prompt.source.id))
    return { ...place, refusal: unknownName("prompt", name) };
  return {
    ...place,
    server: prompt.source,
    tool: null,
    run: (current) => run(current, prompt),
    judge: verdictOf,
    timeoutMs: prompt.server.registration.timeoutMs,
  };
}

export const listPrompts = preparedList("prompts", (view) =>
  [...promptsAt(view)]
    .filter(([, { source }]) => holdsServer(view.caller, source.id))
    .map(([name, { definition }]) => ({ ...asObject(parseJson(definition)), name })),
);

export const getPrompt: Method = (context, request) => {
  const { name, arguments: args } = request.params;
  if (typeof name !== "string")
    return rpcError(RPC.invalidParams, 'prompts/get needs the name of a prompt in "name".');
  const relayPrompt = (current: Context, prompt: Prompt): Promise<Answer> =>
    withMentions(current, request, prompt.source, (sent) =>
      relay(current, prompt.server, sent, { ...request.params, name: prompt.name }),
    );
  return travel(context, {
    method: request.method,
    arguments: args,
    resolve: (current) => resolvePrompt(current, request, name, relayPrompt),
  });
};
