import { Failure } from "../../failure.ts";
import { asObject, isObject, type JsonObject, parseJson } from "../../json.ts";
import { type Answer, type Exchange, mention, translate } from "../../upstream/exchange.ts";
import { follow } from "../../upstream/follow.ts";
import type { SessionKeeper, Step } from "../../upstream/session.ts";
import { sessionName } from "../links.ts";
import type { RelayedCall } from "./call.ts";
import { envelopeLevel } from "./logging.ts";
import { obstacleTo } from "./questions.ts";
import { inputRequired } from "./rounds.ts";

const KEY = "question";

/** Whether the call needs more than its own response: a stream that the session shares, or to outlast its request. */
export function mustBeHeld({ link, request }: RelayedCall): boolean {
  if (link.sessionId === null) return false;
  const { elicitation, sampling, roots } = request.client.capabilities;
  return Boolean(link.endpoint || elicitation || sampling || roots || envelopeLevel(request));
}

export function keeperOf({ context, server, request }: RelayedCall): SessionKeeper {
  return context.platform.upstreamSession(sessionName(context, server, request.client.capabilities));
}

function stopFor(call: RelayedCall, id: number, question: JsonObject): Promise<Answer> {
  return inputRequired(
    call,
    { [KEY]: question },
    { kind: "held", id, questionId: JSON.stringify(question.id) },
  );
}

function followHeld(
  call: RelayedCall,
  keeper: SessionKeeper,
  first: Promise<Step>,
  exchange: Exchange,
): Promise<Answer> {
  return follow(call.upstream, keeper, first, exchange, (message) =>
    call.request.modern && message.id !== undefined && !obstacleTo(call, message)
      ? stopFor(call, exchange.id, message)
      : undefined,
  );
}

export function beginHeld(call: RelayedCall, exchange: Exchange): Promise<Answer> {
  const { upstream, link, server } = call;
  const { id, method, defaults, pipe } = exchange;
  const message = JSON.stringify({ method, params: translate(link, exchange).params });
  const keeper = keeperOf(call);
  const { timeoutMs } = server.registration;
  const first = keeper.begin(upstream, link, {
    id,
    message,
    defaults,
    timeoutMs,
    inParts: pipe !== undefined,
  });
  return followHeld(call, keeper, first, exchange);
}

/** Gives the server a 2026 client's response, and follows the call on from there. */
export async function resumeHeld(call: RelayedCall, exchange: Exchange, questionId: string): Promise<Answer> {
  const keeper = keeperOf(call);
  const result = asObject(exchange.params.inputResponses)[KEY];
  const question = await keeper.question(exchange.id, questionId, isObject(result));
  if (question === undefined) {
    throw new Failure(
      "invalid_request_state",
      "The call that this requestState belongs to has ended, or has had its answer. Make the call again without it.",
    );
  }
  if (!isObject(result)) return stopFor(call, exchange.id, asObject(parseJson(question)));
  await mention(call.upstream, call.link, { id: parseJson(questionId), result });
  return followHeld(call, keeper, keeper.next(exchange.id), exchange);
}
