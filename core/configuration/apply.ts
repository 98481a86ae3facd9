import pLimit from "p-limit";
import type { Context } from "../calls/context.ts";
import { Failure, toFailure } from "../failure.ts";
import { asObject } from "../json.ts";
import { AT_ONCE } from "../registry/sync.ts";
import type { ConfigurationFile } from "./file.ts";
import { changedFields, problemsOf, type Step } from "./plan.ts";

interface Progress {
  /** Each step that was taken, with what the user should know of it. */
  taken: Map<Step, string | undefined>;
  failed: [step: Step, error: unknown][];
}

function take(context: Context, { section, name, before, after }: Step): Promise<unknown> | undefined {
  if (!after) return section.remove(context, name);
  return before
    ? section.update?.(context, after, changedFields(before, after))
    : section.create(context, after);
}

/** Takes the steps a section at a time, since those of one section name nothing in it. */
async function takeAll(context: Context, steps: Step[], onFailure: "stop" | "go on"): Promise<Progress> {
  const progress: Progress = { taken: new Map(), failed: [] };
  for (const together of Map.groupBy(steps, ({ section }) => section).values()) {
    await pLimit(AT_ONCE).map(together, async (step) => {
      if (onFailure === "stop" && progress.failed.length > 0) return;
      try {
        const output = await take(context, step);
        progress.taken.set(step, step.section.remark?.(asObject(output)));
      } catch (error) {
        progress.failed.push([step, error]);
      }
    });
  }
  return progress;
}

const listed = ({ failed }: Progress): string =>
  failed
    .map(([{ section, name }, error]) => `\n${section.noun} ${name}: ${toFailure(error).message}`)
    .join("");

/**
 * Carries a plan out. Some mistakes, such as a tool that a new server turns out not to have, show only now; what was
 * done is then undone. Removals cannot be, so they come last.
 */
export async function apply(
  context: Context,
  file: ConfigurationFile,
  steps: Step[],
): Promise<Progress["taken"]> {
  const { taken, failed } = await takeAll(
    context,
    steps.filter(({ after }) => after),
    "stop",
  );
  if (failed.length > 0) {
    const reversed = [...taken.keys()]
      .reverse()
      .map((step) => ({ ...step, before: step.after, after: step.before }));
    const undoing = await takeAll(context, reversed, "go on");
    const refusal = file.refuse(failed.flatMap(([step, error]) => problemsOf(step, error)));
    if (undoing.failed.length === 0) throw refusal;
    throw new Failure("conflict", `${refusal.message}\nThese changes could not be undone:${listed(undoing)}`);
  }
  const removing = await takeAll(context, steps.filter(({ after }) => !after).reverse(), "go on");
  if (removing.failed.length === 0) return taken;
  throw new Failure("conflict", `The file was applied, but these could not be removed:${listed(removing)}`);
}
