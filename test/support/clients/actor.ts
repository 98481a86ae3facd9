/** Where requests go: the Worker under test, or a running bundle (test/e2e). */
export interface Gateway {
  url: string;
  /** Takes a path or a whole URL. */
  fetch(url: string | URL, init?: RequestInit): Promise<Response>;
}

/** REST calls with one key. Each gives `{status, headers, text, body}`, where `body` is the parsed JSON. */
export function actorOn(gateway: Gateway, key: string, extraHeaders: Record<string, string> = {}) {
  const headers = { authorization: `Bearer ${key}`, ...extraHeaders };
  const method = (method: string) => async (path: string, input?: unknown) => {
    const response = await gateway.fetch(path, {
      method,
      headers: { "content-type": "application/json", ...headers },
      body: typeof input === "string" ? input : JSON.stringify(input),
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.includes("/json");
    const body = isJson && text ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, body };
  };
  return {
    gateway,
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
export type Actor = ReturnType<typeof actorOn>;

/** The body of a call that has to succeed. */
export async function ok(reply: ReturnType<Actor["get"]>) {
  const { status, text, body } = await reply;
  if (status >= 300) throw new Error(`Expected success, got ${status}: ${text}`);
  return body;
}
