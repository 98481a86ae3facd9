import { Failure } from "../failure.ts";

export type OAuthError =
  | "invalid_request"
  | "invalid_client"
  | "invalid_grant"
  | "invalid_target"
  | "invalid_redirect_uri"
  | "invalid_client_metadata"
  | "unsupported_grant_type"
  | "unsupported_response_type";

/** A failure that carries the error code that OAuth prescribes for it. */
export function refusal(error: OAuthError, description: string): Failure {
  return new Failure("invalid_input", description, { error });
}

/** Any failure as OAuth writes it. */
export function errorParameters({ fields, status, message }: Failure): {
  error: string;
  error_description: string;
} {
  const passing = status === 429 || status === 503;
  const general = passing ? "temporarily_unavailable" : status >= 500 ? "server_error" : "invalid_request";
  return { error: fields?.error ?? general, error_description: message };
}

/** A request's parameters by name. OAuth counts an empty one as absent, and forbids giving one twice. */
export function readParameters(given: URLSearchParams): Record<string, string | undefined> {
  const entries = [...given].filter(([, value]) => value);
  const repeated = [...Map.groupBy(entries, ([name]) => name)].find(([, values]) => values.length > 1);
  if (repeated) throw refusal("invalid_request", `The parameter ${repeated[0]} is given more than once.`);
  return Object.fromEntries(entries);
}
