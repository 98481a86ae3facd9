import { env, exports } from "cloudflare:workers";

export const ORIGIN = "http://localhost:8080";

/** `fetch`, answered by the Worker under test. Takes a path or a whole URL. */
export function gatewayFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const request = new Request(new URL(url, ORIGIN), { redirect: "manual", ...init });
  if (!request.headers.has("host")) request.headers.set("host", new URL(request.url).host);
  return exports.default.fetch(request);
}

/** REST calls with one key. Each gives `{status, headers, text, body}`, where `body` is the parsed JSON. */
export function restClient(key: string, extraHeaders: Record<string, string> = {}) {
  const headers = { authorization: `Bearer ${key}`, ...extraHeaders };
  const method = (method: string) => async (path: string, input?: unknown) => {
    const response = await gatewayFetch(path, {
      method,
      headers: { "content-type": "application/json", ...headers },
      body: typeof input === "string" ? input : JSON.stringify(input),
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.includes("json");
    const body = isJson && text ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, body };
  };
  return {
    key,
    headers,
    get: method("GET"),
    post: method("POST"),
    put: method("PUT"),
    patch: method("PATCH"),
    delete: method("DELETE"),
  };
}

/** Whoever a test acts as. The MCP clients take one too. */
export type Actor = ReturnType<typeof restClient>;

/** The first admin of the operator workspace. */
export const admin: Actor = restClient(env.PATCHBAY_ADMIN_KEY);

/** The body of a call that has to succeed. */
export async function ok(reply: ReturnType<Actor["get"]>) {
  const { status, text, body } = await reply;
  if (status >= 300) throw new Error(`Expected success, got ${status}: ${text}`);
  return body;
}
