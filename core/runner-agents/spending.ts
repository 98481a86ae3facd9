import { openContext } from "../calls/context.ts";
import type { Progress, Run } from "../executions/run.ts";
import { costOf } from "../model/pricing.ts";
import { openBudgets } from "../policy/limits/model-cost.ts";
import type { Spending } from "../runners/wire/agents.ts";

/** Throws unless the agent's budgets have something left. */
export async function budgetsOf({ context }: Run): ReturnType<typeof openBudgets> {
  return openBudgets(await openContext(context), true);
}

/** Claude Code names its cost only at the end, which a cancelled run never reaches. */
function estimate({ model, input, output, cache_read, cache_write }: Spending): number | null {
  return costOf({ type: "model", provider: "anthropic", model }, model, {
    inputTokens: input,
    outputTokens: output,
    inputTokenDetails: { cacheReadTokens: cache_read, cacheWriteTokens: cache_write },
  });
}

/** Brings the execution's usage up to the runner's totals, and returns the dollars that this added. */
export function catchUp({ usage, spend }: Progress, spending: Spending): number {
  const total = spending.cost ?? estimate(spending);
  const cost = total === null ? null : total - (usage.cost ?? 0);
  spend({
    modelUsed: spending.model,
    inputTokens: Math.max(0, spending.input - usage.inputTokens),
    outputTokens: Math.max(0, spending.output - usage.outputTokens),
    cost,
    contextUsed: spending.context_used,
    contextMax: spending.context_max,
  });
  return cost ?? 0;
}
