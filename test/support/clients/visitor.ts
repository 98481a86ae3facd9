import type { Gateway } from "./actor.ts";

/** A browser without a renderer: it keeps cookies, posts forms and follows redirects within the gateway. */
export function visitorOn(gateway: Gateway, extraHeaders: Record<string, string> = {}) {
  const cookies = new Map<string, string>();

  async function load(target: string | URL, init: RequestInit = {}) {
    const url = new URL(target, gateway.url);
    const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
    const response = await gateway.fetch(url, {
      ...init,
      headers: { cookie, ...init.headers, ...extraHeaders },
    });
    const { status, headers } = response;
    const text = await response.text();
    for (const line of headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line);
      if (value) cookies.set(name, value);
      else cookies.delete(name);
    }
    const next = headers.has("location") ? new URL(headers.get("location"), url) : undefined;
    return next?.origin === url.origin ? load(next) : { status, headers, text, url, leavesFor: next };
  }

  return {
    cookies,
    get: (target: string | URL) => load(target),
    post: (target: string | URL, form: Record<string, string> = {}) =>
      load(target, { method: "POST", body: new URLSearchParams(form), headers: { origin: gateway.url } }),
  };
}

export type Visitor = ReturnType<typeof visitorOn>;

/** Signs in with a mailed code, and returns the page that follows. `nextCode` waits for the mail. */
export async function signInByCode(
  visitor: Visitor,
  email: string,
  nextCode: (to: string) => Promise<string>,
  next = "/sign-in/workspace",
) {
  await visitor.post("/sign-in/email", { email });
  return visitor.post(`/sign-in/code?${new URLSearchParams({ next })}`, {
    email,
    code: await nextCode(email),
  });
}

export async function isSignedIn(visitor: Visitor) {
  return (await visitor.get("/sign-in/workspace")).url.pathname === "/sign-in/workspace";
}
