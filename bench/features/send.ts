// The two ways to an operation. Each gives the text of the reply, and throws unless that tells of success.
import type { Operation } from "../../core/calls/operation.ts";
import type { Actor } from "../../test/support/clients/actor.ts";
import { rpcClient } from "../../test/support/clients/rpc.ts";
import { routeOf } from "../../workers/api/route.ts";

export type Input = Record<string, unknown>;
export type Sender = Pick<Actor, "gateway" | "headers">;
export type Way = (sender: Sender, operation: Operation, input: Input) => Promise<string>;

/** Some operations answer 200 with this. */
const DECLINED = /^{"(success|delivered)":false/;

export const nameOf = ({ server, name }: Operation): string => (server ? `${server}__${name}` : name);

export const overRest: Way = async ({ gateway, headers }, operation, input) => {
  const { method, path, parameters, hasBody } = routeOf(operation);
  const fields = Object.entries(input).filter(([name]) => ![...parameters, operation.body].includes(name));
  const filled = path.replace(/:(\w+)/g, (_, name) => encodeURIComponent(`${input[name]}`));
  const response = await gateway.fetch(hasBody ? filled : `${filled}?${new URLSearchParams(fields)}`, {
    method,
    headers,
    body: hasBody ? JSON.stringify(Object.fromEntries(fields)) : input[operation.body],
  });
  const text = await response.text();
  if (!response.ok || DECLINED.test(text)) throw new Error(text);
  return text;
};

export async function askMcp(
  sender: Sender,
  method: string,
  params: Input = {},
  path = "/mcp",
): Promise<string> {
  const { result, text, raw } = await rpcClient(sender, { path, generation: "2026-07-28" }).request(
    method,
    params,
  );
  if (!result || result.isError || DECLINED.test(text)) throw new Error(text ?? raw);
  return text;
}

export const overMcp: Way = (sender, operation, input) =>
  askMcp(sender, "tools/call", { name: nameOf(operation), arguments: input });
