import { z } from "zod";

const OUTCOMES = ["allowed", "denied", "needs_approval", "depends", "limited", "unavailable"] as const;

export const stepView = z.object({
  check: z.enum(["caller", "tool", "grant", "rule", "approval", "limit", "target", "credential", "server"]),
  outcome: z.enum(OUTCOMES).describe("`depends` means on the arguments, which were not given"),
  detail: z.string(),
});

/** What one check on the road says of a call. */
export type Step = z.input<typeof stepView>;

export function step(check: Step["check"], outcome: Step["outcome"], detail: string): Step {
  return { check, outcome, detail };
}
