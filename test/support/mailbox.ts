import { expect, vi } from "vitest";
import { serve } from "./http/serve.ts";

/** A stand-in for Resend's API. Its `settings` make Patchbay send here. */
export async function startMailbox(answer = () => Response.json({ id: crypto.randomUUID() })) {
  const server = await serve(answer);
  const mailTo = (address: string) =>
    server.requests.map(({ body }) => JSON.parse(body)).filter(({ to }) => to.includes(address));
  const read = new Map<string, number>();

  /** Waits for a code that has not been read yet. */
  async function nextCode(address: string): Promise<string> {
    const index = read.get(address) ?? 0;
    read.set(address, index + 1);
    const codes = () => mailTo(address).flatMap(({ text }) => /^\d{6}$/m.exec(text) ?? []);
    await vi.waitFor(() => expect(codes().length).toBeGreaterThan(index), { timeout: 5000, interval: 20 });
    return codes()[index];
  }

  const settings = {
    MAIL_FROM: "Patchbay <patchbay@example.com>",
    RESEND_API_KEY: "re_test",
    RESEND_BASE_URL: server.url,
  };
  return { ...server, settings, mailTo, nextCode };
}
