import type { Ability } from "./ability.ts";
import { agents } from "./agents/ability.ts";
import { browser } from "./browser.ts";
import { sandbox } from "./sandbox/ability.ts";
import { servers } from "./servers/ability.ts";

/** Every ability that a config file can turn on. */
export const abilities: Ability[] = [servers, agents, sandbox, browser];
