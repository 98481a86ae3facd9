import { readAtMost } from "../bounded.ts";
import { Failure } from "../failure.ts";
import { listSetting, type Settings } from "../settings.ts";
import { isPrivateAddress } from "../upstream/address.ts";
import { outbound } from "../upstream/outbound.ts";
import { refusal } from "./refusal.ts";

export const MAX_DOCUMENT_BYTES = 16 * 1024;
const TIMEOUT_MS = 5000;

/** Fetches JSON from an address that a stranger chose: a client's metadata document, or its keys. */
export async function fetchDocument(settings: Settings, address: string): Promise<unknown> {
  const { origin, protocol } = new URL(address);
  const unusable = (problem: string) =>
    refusal("invalid_client", `The client's document ${address} ${problem}.`);
  const unreachable = (): never => {
    throw new Failure(
      "unavailable",
      `The client's document ${address} cannot be fetched just now. Try again.`,
    );
  };
  const trusted = listSetting(settings, "ALLOWED_CLIENT_ORIGINS").includes(origin);
  if (!trusted && (protocol !== "https:" || isPrivateAddress(address)))
    throw unusable("must be at a public https address, or on an origin in ALLOWED_CLIENT_ORIGINS");

  const response = await outbound(address, {
    method: "GET",
    headers: { accept: "application/json", "user-agent": "Patchbay" },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(unreachable);
  const text = await readAtMost(response.body, MAX_DOCUMENT_BYTES).catch(unreachable);
  if (response.status >= 500 || response.status === 429) unreachable();
  if (response.status !== 200) throw unusable(`answered ${response.status}`);
  if (text === undefined) throw unusable(`is over ${MAX_DOCUMENT_BYTES / 1024} KB`);
  try {
    return JSON.parse(text);
  } catch {
    throw unusable("is not JSON");
  }
}
