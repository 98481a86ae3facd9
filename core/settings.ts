import { Failure } from "./failure.ts";

/** The Worker's variables and secrets. Each feature reads its own; docs/configuration.md lists them. */
export type Settings = Readonly<Record<string, string | undefined>> & {
  readonly PATCHBAY_ADMIN_KEY: string;
  readonly PATCHBAY_SECRET: string;
};

const REQUIRED_SECRETS = ["PATCHBAY_ADMIN_KEY", "PATCHBAY_SECRET"];
const MIN_SECRET_LENGTH = 32;

/** Reads the settings among the Worker's bindings, and refuses to run on ones that are missing or wrong. */
export function readSettings(bindings: object): Settings {
  const settings: Record<string, string> = {};
  for (const [name, value] of Object.entries(bindings)) {
    const text = typeof value === "object" ? "" : String(value).trim();
    if (text) settings[name] = text;
  }
  const missing = REQUIRED_SECRETS.filter((name) => (settings[name]?.length ?? 0) < MIN_SECRET_LENGTH);
  if (missing.length > 0) {
    const commands = missing.map((name) => `"npx wrangler secret put ${name}"`).join(" and ");
    throw new Failure(
      "unavailable",
      `Patchbay is not set up yet. Run ${commands} with a random value of ${MIN_SECRET_LENGTH} characters or more, such as the output of "openssl rand -hex 32".`,
    );
  }
  if (settings.PUBLIC_URL && !/^https?:$/.test(URL.parse(settings.PUBLIC_URL)?.protocol ?? "")) {
    throw new Failure("unavailable", "PUBLIC_URL must be an address such as https://mcp.example.com.");
  }
  return settings as Settings;
}

/** Whether this is `patchbay serve` on someone's machine, rather than a deployment. */
export function isLocal(settings: Settings): boolean {
  return settings.PATCHBAY_LOCAL === "true";
}

export function listSetting(settings: Settings, name: string): string[] {
  return settings[name]?.split(/[\s,]+/).filter(Boolean) ?? [];
}

/** A limit on what is kept. A mistyped one stops the job that would delete by it. */
export function retentionSetting(settings: Settings, name: string, fallback: number): number {
  const limit = Number(settings[name] ?? fallback);
  if (limit > 0 && Number.isFinite(limit)) return limit;
  throw new Error(`${name} must be a number above 0, not "${settings[name]}". Nothing was deleted.`);
}
