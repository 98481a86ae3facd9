import * as oidc from "oauth4webapi";
import { emailAddress } from "../access/users.ts";
import { MEGABYTE } from "../bounded.ts";
import { Failure } from "../failure.ts";
import { listSetting, type Settings } from "../settings.ts";
import { wholeAnswer } from "../upstream/whole-answer.ts";

const TIMEOUT_MS = 10_000;

/** What a browser keeps while it is at the provider, which ties the answer to that browser. */
export interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
  redirectUri: string;
}

/** What the provider vouches for. */
export interface Vouched {
  email: string;
  groups: string[];
}

async function discover(issuer: URL, options: oidc.DiscoveryRequestOptions) {
  try {
    return await oidc.processDiscoveryResponse(issuer, await oidc.discoveryRequest(issuer, options));
  } catch (error) {
    throw new Failure(
      "upstream_invalid",
      `The identity provider's metadata could not be read. If it is up, check that OIDC_ISSUER is its issuer: the address before /.well-known/openid-configuration. The cause: ${(error as Error).message}`,
    );
  }
}

async function askProvider(
  url: string,
  { method, headers, body }: oidc.CustomFetchOptions<string, unknown>,
): Promise<Response> {
  const unanswered = (): Error => new Error("The identity provider did not answer.");
  const bounds = { timeoutMs: TIMEOUT_MS, maxBytes: MEGABYTE, unanswered };
  const { bytes, ...head } = await wholeAnswer(url, { method, headers, body: body?.toString() }, bounds);
  if (!bytes) throw new Error("The identity provider sent more than 1 MB.");
  return new Response(bytes.length > 0 ? bytes : null, head);
}

async function providerOf(settings: Settings) {
  const { OIDC_ISSUER = "", OIDC_CLIENT_ID: client_id, OIDC_CLIENT_SECRET: secret } = settings;
  const issuer = URL.parse(OIDC_ISSUER);
  if (!issuer || !client_id)
    throw new Failure("unavailable", "Single sign-on needs OIDC_ISSUER, which is a URL, and OIDC_CLIENT_ID.");
  const options = {
    [oidc.allowInsecureRequests]: issuer.protocol === "http:",
    [oidc.customFetch]: askProvider,
  };
  const server = await discover(issuer, options);
  const inBody = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
  const authentication = secret
    ? (inBody ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(secret)
    : oidc.None();
  return { server, client: { client_id }, authentication, options };
}

/** A provider that was sent the secret in a header refuses it with a challenge. */
const refusesClient = (error: unknown): boolean =>
  error instanceof oidc.WWWAuthenticateChallengeError
    ? error.cause.some(({ scheme }) => scheme === "basic")
    : error instanceof oidc.ResponseBodyError && error.error === "invalid_client";

function explain(error: unknown): never {
  if (error instanceof Failure) throw error;
  if (refusesClient(error))
    throw new Failure(
      "unavailable",
      "The identity provider does not accept Patchbay's OIDC_CLIENT_ID and OIDC_CLIENT_SECRET.",
    );
  if (error instanceof oidc.AuthorizationResponseError || error instanceof oidc.ResponseBodyError)
    throw new Failure(
      "access_denied",
      `The identity provider refused: ${error.error_description ?? error.error}`,
    );
  throw new Failure("upstream_invalid", `Single sign-on failed: ${(error as Error).message}`);
}

/** Where to send the browser, and what it must bring back. */
export async function beginSso(
  settings: Settings,
  redirectUri: string,
): Promise<{ url: string; attempt: Attempt }> {
  const { server, client } = await providerOf(settings).catch(explain);
  const attempt = {
    state: oidc.generateRandomState(),
    nonce: oidc.generateRandomNonce(),
    verifier: oidc.generateRandomCodeVerifier(),
    redirectUri,
  };
  const url = new URL(server.authorization_endpoint ?? "");
  const parameters = {
    ...client,
    response_type: "code",
    redirect_uri: redirectUri,
    scope: [...new Set(["openid", "email", "profile", ...listSetting(settings, "OIDC_SCOPES")])].join(" "),
    state: attempt.state,
    nonce: attempt.nonce,
    code_challenge: await oidc.calculatePKCECodeChallenge(attempt.verifier),
    code_challenge_method: "S256",
  };
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  return { url: url.href, attempt };
}

/** Providers differ in what they put in the ID token, and keep the rest at their user info endpoint. */
async function readClaims(
  settings: Settings,
  attempt: Attempt,
  answer: URL,
): Promise<Record<string, unknown>[]> {
  const { server, client, authentication, options } = await providerOf(settings);
  const { state, nonce, verifier, redirectUri } = attempt;
  const parameters = oidc.validateAuthResponse(server, client, answer, state);
  const tokens = await oidc.processAuthorizationCodeResponse(
    server,
    client,
    await oidc.authorizationCodeGrantRequest(
      server,
      client,
      authentication,
      parameters,
      redirectUri,
      verifier,
      options,
    ),
    { expectedNonce: nonce, requireIdToken: true },
  );
  const claims = oidc.getValidatedIdTokenClaims(tokens) as oidc.IDToken;
  if (!server.userinfo_endpoint) return [claims];
  const response = await oidc.userInfoRequest(server, client, tokens.access_token, options);
  return [claims, await oidc.processUserInfoResponse(server, client, claims.sub, response)];
}

/** Amazon Cognito writes the flag as text, and Microsoft Entra has `xms_edov` in its place. */
const isVerified = (claims: Record<string, unknown>): boolean =>
  String(claims.email_verified ?? claims.xms_edov) === "true";

export async function finishSso(settings: Settings, attempt: Attempt, answer: URL): Promise<Vouched> {
  const sources = await readClaims(settings, attempt, answer).catch(explain);
  const { data: email } = emailAddress.safeParse(
    sources.find((claims) => claims.email && isVerified(claims))?.email,
  );
  if (!email) {
    throw new Failure(
      "access_denied",
      "The identity provider did not give a verified email address. Verify yours there, and sign in again.",
    );
  }
  const claimed = sources.flatMap((claims) => claims[settings.OIDC_GROUPS_CLAIM ?? "groups"]);
  return { email, groups: claimed.filter((name) => typeof name === "string") };
}
