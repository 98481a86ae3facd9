// AWS's JSON protocol, signed with Signature Version 4.
import { AwsV4Signer } from "aws4fetch";
import { z } from "zod";
import { Failure, type FailureCode } from "../../failure.ts";
import { askService, jsonIn, rateLimited, type ServiceAnswer, unreadable } from "../../upstream/service.ts";
import { withBackoff } from "../backoff.ts";

export interface AwsAccount {
  /** Stands for every service's host. */
  endpoint: string | undefined;
  region: string;
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken: string | undefined;
}

/** By the name that is in each one's host and signature. */
const SERVICES = {
  logs: { target: "Logs_20140328", version: "1.1" },
  monitoring: { target: "GraniteServiceVersion20100801", version: "1.0" },
  tagging: { target: "ResourceGroupsTaggingAPI_20170126", version: "1.1" },
};

const USUAL_WAIT_MS = 5000;
const THROTTLED = /Throttl|TooManyRequests|LimitExceeded/;
const CODES: [RegExp, FailureCode][] = [
  [/UnrecognizedClient|InvalidClientTokenId|Signature|ExpiredToken/, "credential_unusable"],
  [/NotFound/, "not_found"],
  [/^Invalid|Validation|MissingParameter|PaginationTokenExpired/, "invalid_input"],
];

const problem = z.object({ __type: z.string(), message: z.string(), Message: z.string() }).partial();

export function problemIn(answer: ServiceAnswer): { type: string; message: string } {
  const { __type, message, Message } = jsonIn(answer, problem) ?? {};
  // A type can come as `namespace#Name:http://more`.
  const type = (answer.headers.get("x-amzn-errortype") ?? __type)?.replace(/:.*/, "").replace(/^.*#/, "");
  return { type: type ?? `HTTP ${answer.status}`, message: message ?? Message ?? "" };
}

/** AWS throttles with a 400 more often than with a 429. */
const isThrottled = (answer: ServiceAnswer): boolean =>
  !answer.ok && (answer.status === 429 || THROTTLED.test(problemIn(answer).type));

export async function askAws<Shape extends z.ZodType>(
  { endpoint, ...account }: AwsAccount,
  action: `${keyof typeof SERVICES}:${string}`,
  input: object,
  shape: Shape,
): Promise<z.output<Shape>> {
  const [service, operation] = action.split(":") as [keyof typeof SERVICES, string];
  const { target, version } = SERVICES[service];
  const url = `${endpoint ?? `https://${service}.${account.region}.amazonaws.com`}/`;
  const request = { method: "POST", body: JSON.stringify(input) };
  const headers = {
    "content-type": `application/x-amz-json-${version}`,
    "x-amz-target": `${target}.${operation}`,
  };
  const signed = await new AwsV4Signer({ ...account, ...request, url, service, headers }).sign();
  const secrets = [account.secretAccessKey, account.sessionToken ?? ""];

  const answer = await withBackoff(
    () => askService("AWS", url, { ...request, headers: Object.fromEntries(signed.headers), secrets }),
    isThrottled,
  );
  if (answer.ok) return jsonIn(answer, shape) ?? unreadable(answer);
  if (isThrottled(answer)) throw rateLimited(answer, USUAL_WAIT_MS);
  const { type, message } = problemIn(answer);
  const [, code = "upstream_rejected"] = CODES.find(([pattern]) => pattern.test(type)) ?? [];
  throw new Failure(code, `AWS answered ${operation} with ${type}. ${message.slice(0, 1000)}`.trim());
}
