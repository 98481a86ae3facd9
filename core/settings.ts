import { Failure } from "./failure.ts";

/** The Worker's variables and secrets. Each feature reads its own; docs/configuration.md lists them. */
export type Settings = Readonly<Record<string, string | undefined>> & {
  readonly PATCHBAY_ADMIN_KEY: string;
  readonly PATCHBAY_SECRET: string;
};

const REQUIRED_SECRETS = ["PATCHBAY_ADMIN_KEY", "PATCHBAY_SECRET"];
const MIN_SECRET_LENGTH = 32;
const SWITCHES = [
  "A2A_OUTBOUND_ENABLED",
  "AUDIT_LOG_CALLS",
  "MCP_INLINE_AUTH_ENABLED",
  "OIDC_ONLY",
  "PATCHBAY_PHONE_ENABLED",
];
const DURATIONS = [
  "A2A_TIMEOUT_MS",
  "EXECUTION_RUNNER_GRACE_MS",
  "MCP_CHAT_TIMEOUT_MS",
  "PATCHBAY_PAID_CHAT_TIMEOUT_MS",
];
const DATABASES = ["LIBSQL_URL", "LIBSQL_AUDIT_URL"];

const hasScheme = (schemes: RegExp) => (value: string) => schemes.test(URL.parse(value)?.protocol ?? "");

/** A value that is not understood would pass for the default: `OIDC_ONLY=1` would leave email codes on. */
function checkValues(settings: Record<string, string>): void {
  const check = (names: string[], form: string, fits: (value: string) => boolean): void => {
    const wrong = names.find((name) => settings[name] && !fits(settings[name]));
    if (wrong) throw new Failure("unavailable", `${wrong} must be ${form}.`);
  };
  check(SWITCHES, "true or false", (value) => value === "true" || value === "false");
  check(DURATIONS, "a number of milliseconds above 0", (value) => Number(value) > 0);
  check(["PUBLIC_URL"], "an address such as https://mcp.example.com", hasScheme(/^https?:$/));
  check(DATABASES, "an address that starts with libsql:// or https://", hasScheme(/^(libsql|https?|wss?):$/));
}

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
  checkValues(settings);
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
