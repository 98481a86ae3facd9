import { Command, Option } from "commander";
import { Failure } from "../failure.ts";

export interface Remote {
  url: string;
  key?: string;
  workspace?: string;
  signal?: AbortSignal;
}

/** A command that works on a running Patchbay. */
export function remoteCommand(name: string): Command {
  return new Command(name)
    .addOption(
      new Option("--url <address>", "where Patchbay runs")
        .env("PATCHBAY_URL")
        .default("http://127.0.0.1:8080"),
    )
    .addOption(new Option("--key <key>", "an admin's key").env("PATCHBAY_KEY"))
    .addOption(
      new Option("--workspace <name>", "another workspace, for an instance admin").env("PATCHBAY_WORKSPACE"),
    );
}

/** Calls the REST API: a POST of the file if there is one, else a GET. */
export async function callApi<Output>(remote: Remote, path: string, file?: Buffer): Promise<Output> {
  const { url, key, workspace, signal } = remote;
  if (!key?.trim()) throw new Failure("Give an admin's key in PATCHBAY_KEY, or with --key.");
  if (!/^[!-~]+$/.test(key.trim())) throw new Failure("The key has a space or a character that no key has.");
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? ""))
    throw new Failure(`"${url}" is not an address that starts with http:// or https://.`);
  const response = await fetch(new URL(path, url), {
    method: file ? "POST" : "GET",
    headers: { authorization: `Bearer ${key.trim()}`, ...(workspace && { "x-workspace": workspace }) },
    body: file,
    redirect: "manual",
    signal,
  }).catch((error: Error) => {
    if (error instanceof Failure) throw error;
    const cause = error.cause instanceof Error ? error.cause : error;
    throw new Failure(`No answer from ${url} (${cause.message}). Is Patchbay running there? See --url.`);
  });
  const body = (await response.json().catch(() => undefined)) as Record<string, string> | undefined;
  if (response.ok && body) return body as Output;
  signal?.throwIfAborted();
  throw new Failure(
    body?.reason ?? body?.error ?? `${url} answered HTTP ${response.status}, and not as Patchbay does.`,
  );
}
