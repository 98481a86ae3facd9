// In 2026-07-28 a server asks by answering `input_required`, and the client repeats its request with the responses.
import { Failure } from "../../failure.ts";
import { asObject, isObject, type JsonObject } from "../../json.ts";
import type { Answer } from "../../upstream/exchange.ts";
import { upstreamFailure } from "../../upstream/upstream.ts";
import type { RelayedCall } from "./call.ts";
import { askClient, obstacleTo } from "./questions.ts";
import { type RequestState, sealState } from "./request-state.ts";

const MAX_ROUNDS = 50;
/** A round with nothing to ask means "not yet". */
const RETRY_MS = 250;
const VISIT_REQUIRED = -32042;

export function needsInput(answer: Answer): answer is { result: JsonObject } {
  return "result" in answer && answer.result.resultType === "input_required";
}

/** Which round of a call a request is, by the state that the round before gave it. The first has none. */
export function roundOf({ requestState, inputResponses }: JsonObject): string | undefined {
  return requestState == null && inputResponses == null ? undefined : JSON.stringify(requestState ?? null);
}

export function nextRound(answer: Answer): string | undefined {
  return needsInput(answer) ? roundOf({ ...answer.result, inputResponses: {} }) : undefined;
}

/** Puts a 2025 server's questions to a 2026 client. */
export async function inputRequired(
  call: RelayedCall,
  questions: Record<string, JsonObject>,
  state: RequestState,
): Promise<Answer> {
  const inputRequests = Object.fromEntries(
    Object.entries(questions).map(([key, { method, params }]) => [key, { method, params }]),
  );
  return {
    result: { resultType: "input_required", inputRequests, requestState: await sealState(call, state) },
  };
}

/** 2026 has no error for "go to these pages first": it asks instead, and the call is made again. */
export function askToVisit(call: RelayedCall, answer: Answer): Promise<Answer> | undefined {
  const error = "error" in answer && answer.error.code === VISIT_REQUIRED ? answer.error : undefined;
  const { elicitations } = asObject(error?.data);
  if (!Array.isArray(elicitations) || elicitations.length === 0) return undefined;
  const questions = elicitations.map((params) => ({ method: "elicitation/create", params }));
  if (questions.some((question) => obstacleTo(call, question))) return undefined;
  const keyed = Object.fromEntries(questions.map((question, index) => [`visit-${index}`, question]));
  return inputRequired(call, keyed, { kind: "visit", keys: Object.keys(keyed) });
}

export function checkVisited(keys: string[], responses: unknown): void {
  if (keys.some((key) => asObject(asObject(responses)[key]).action !== "accept"))
    throw new Failure(
      "cancelled",
      "The server needs the person to visit a page first, which they did not accept.",
    );
}

async function responseTo(
  call: RelayedCall,
  { method, params }: JsonObject,
  signal: AbortSignal,
): Promise<unknown> {
  // 2025 requires an id here, which 2026 does without.
  const named =
    asObject(params).mode === "url" ? { elicitationId: crypto.randomUUID(), ...asObject(params) } : params;
  const { result, error } = await askClient(call, { method, params: named }, signal);
  if (isObject(result)) return result;
  const predicate = `needs an answer to ${method}, which the client refused: ${String(asObject(error).message).slice(0, 500)}`;
  throw upstreamFailure(call.upstream, "client_cannot_answer", predicate);
}

/** Plays the client's part in a 2026 server's rounds, for a 2025 client, which gets each question as a request. */
export async function playRounds(
  call: RelayedCall,
  first: Answer,
  repeat: (retry: JsonObject) => Promise<Answer>,
): Promise<Answer> {
  const { signal } = call.controller;
  let answer = first;
  for (let round = 1; needsInput(answer); round++) {
    if (round > MAX_ROUNDS)
      throw upstreamFailure(
        call.upstream,
        "upstream_invalid",
        `still asks for input after ${MAX_ROUNDS} rounds.`,
      );
    const { inputRequests, requestState } = answer.result;
    const questions = Object.entries(asObject(inputRequests));
    const obstacle = questions.map(([, question]) => obstacleTo(call, asObject(question))).find(Boolean);
    if (obstacle) throw obstacle;
    const responses: [string, unknown][] = [];
    for (const [key, question] of questions)
      responses.push([key, await responseTo(call, asObject(question), signal)]);
    if (responses.length === 0) await scheduler.wait(RETRY_MS * round, { signal });
    answer = await repeat({ inputResponses: inputRequests && Object.fromEntries(responses), requestState });
  }
  return answer;
}
