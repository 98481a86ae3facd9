import type { Ability } from "./ability.ts";

/** Every ability that a config file can turn on. */
export const abilities: Ability[] = [];
