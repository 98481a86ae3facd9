import pLimit from "p-limit";
import { revokingTogether } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { Failure, toFailure } from "../failure.ts";
import { asObject } from "../json.ts";
import { AT_ONCE } from "../registry/sync-round.ts";
import type { ConfigurationFile } from "./file.ts";
import { changedFields, problemsOf, type Step } from "./plan.ts";
import { bySection, type Stage, stagesOf } from "./stages.ts";

interface Progress {
  taken: Stage[];
  /** What the user should know of an entry, by its place in the file. */
  notes: Map<Step["path"], string>;
  failed: [step: Step, error: unknown][];
}

function take(context: Context, { section, name, before, after }: Step): Promise<unknown> | undefined {
  if (!after) return section.remove(context, name);
  return before
    ? section.update?.(context, after, changedFields(before, after))
    : section.create(context, after);
}

async function takeAll(context: Context, stages: Stage[], onFailure: "stop" | "go on"): Promise<Progress> {
  const progress: Progress = { taken: [], notes: new Map(), failed: [] };
  for (const together of stages) {
    const taken: Stage = [];
    progress.taken.push(taken);
    await revokingTogether(context, (inStage) =>
      pLimit(AT_ONCE).map(together, async (step) => {
        if (onFailure === "stop" && progress.failed.length > 0) return;
        try {
          const output = await take(inStage, step);
          taken.push(step);
          const note = step.section.remark?.(asObject(output));
          if (note) progress.notes.set(step.path, note);
        } catch (error) {
          progress.failed.push([step, error]);
        }
      }),
    );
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
): Promise<Progress["notes"]> {
  const { taken, notes, failed } = await takeAll(
    context,
    stagesOf(steps.filter(({ after }) => after)),
    "stop",
  );
  if (failed.length > 0) {
    const undo = (step: Step): Step => ({ ...step, before: step.after, after: step.before });
    const reversed = taken.toReversed().map((stage) => stage.map(undo));
    const undoing = await takeAll(context, reversed, "go on");
    const refusal = file.refuse(failed.flatMap(([step, error]) => problemsOf(step, error)));
    if (undoing.failed.length === 0) throw refusal;
    throw new Failure("conflict", `${refusal.message}\nThese changes could not be undone:${listed(undoing)}`);
  }
  const removing = await takeAll(context, bySection(steps.filter(({ after }) => !after)).reverse(), "go on");
  if (removing.failed.length === 0) return notes;
  throw new Failure("conflict", `The file was applied, but these could not be removed:${listed(removing)}`);
}
