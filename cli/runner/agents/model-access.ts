import type { Assignment } from "../../../core/runners/wire/agents.ts";
import { Refusal } from "../ability.ts";
import type { AgentCommand } from "./settings.ts";

const ANTHROPIC_URL = "https://api.anthropic.com";

/** A command chooses among the credentials that it finds, so the runner's own are blanked when Patchbay brings one. */
export const NO_CREDENTIALS = {
  ANTHROPIC_API_KEY: "",
  ANTHROPIC_AUTH_TOKEN: "",
  CLAUDE_CODE_OAUTH_TOKEN: "",
};

/** Whoever answers as the model directs the command's tools, so the config file says who may. */
export function checkModelAddress({ api, command }: Assignment, { base_urls }: AgentCommand): void {
  if (!api || [ANTHROPIC_URL, ...base_urls].includes(api.url)) return;
  throw new Refusal(
    "credential_unusable",
    `The runner's config file does not let "${command}" use a model at ${api.url}. Add that to the command's base_urls.`,
  );
}
