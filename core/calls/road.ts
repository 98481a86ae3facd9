import { type Failure, toFailure } from "../failure.ts";
import { type Context, openContext } from "./context.ts";
import { type CallStart, type Verdict, verdictOfFailure } from "./record.ts";

/** Where a call leads: to something that runs, or to the reason why this caller may not go there. */
export type Destination<Value> = Pick<CallStart, "server" | "name" | "timeoutMs"> &
  (
    | { refusal: Failure }
    | {
        run(context: Context): Promise<Value>;
        /** Absent for administration, which records its changes as events. Its refusals are audited all the same. */
        judge?(value: Value): Verdict;
      }
  );

export interface Call<Value> extends Pick<CallStart, "method" | "arguments"> {
  /** Finds the destination and checks the caller's right to it. */
  resolve(context: Context): Destination<Value> | Promise<Destination<Value>>;
}

/** The one road that every call takes: resolve and check, run, audit. It throws nothing but failures. */
export async function travel<Value>(arrived: Context, call: Call<Value>): Promise<Value> {
  let context = arrived;
  let destination = await call.resolve(context);
  if ("refusal" in destination) {
    // What was granted a moment ago must work at once, whichever isolate took the change.
    context = await openContext(context, "latest");
    destination = await call.resolve(context);
  }

  const { platform, caller, client } = context;
  const { server, name, timeoutMs } = destination;
  const record = () =>
    platform.recordCall({
      caller,
      client,
      server,
      name,
      timeoutMs,
      method: call.method,
      arguments: call.arguments,
    });
  if ("refusal" in destination) {
    record()(verdictOfFailure(destination.refusal));
    throw destination.refusal;
  }

  const { run, judge } = destination;
  const complete = judge && record();
  try {
    const value = await run(context);
    if (judge) complete?.(judge(value));
    return value;
  } catch (error) {
    const failure = toFailure(error);
    const verdict = verdictOfFailure(failure);
    if (complete || verdict.outcome === "denied") (complete ?? record())(verdict);
    throw failure;
  }
}
