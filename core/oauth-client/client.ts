import { type OAuthClientInformation, registerClient } from "@modelcontextprotocol/client";
import { Failure } from "../failure.ts";
import { isPrivateAddress } from "../upstream/address.ts";
import { type Upstream, upstreamFailure } from "../upstream/upstream.ts";
import type { Discovery } from "./discover.ts";
import { oauthFailure, oauthFetch } from "./fetch.ts";
import { CALLBACK_PATH, CLIENT_DOCUMENT_PATH } from "./paths.ts";

function clientMetadata(ownUrl: string) {
  return {
    client_name: "Patchbay",
    redirect_uris: [ownUrl + CALLBACK_PATH],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    application_type: ownUrl.startsWith("https:") ? "web" : "native",
  };
}

/** What an authorization server reads when Patchbay's client id is a URL. */
export function clientDocument(ownUrl: string): object {
  const id = ownUrl + CLIENT_DOCUMENT_PATH;
  return { client_id: id, client_uri: ownUrl, token_endpoint_auth_method: "none", ...clientMetadata(ownUrl) };
}

/**
 * Who Patchbay is to an authorization server where nobody pasted a client id. Each sign-in registers afresh: a server
 * that has forgotten a registration says so only to the browser, so a kept one could fail for ever.
 */
export async function obtainClient(
  server: Upstream,
  { authority }: Discovery,
  ownUrl: string,
  scope: string | undefined,
): Promise<OAuthClientInformation> {
  const readable = ownUrl.startsWith("https:") && !isPrivateAddress(ownUrl);
  if (authority.client_id_metadata_document_supported && readable) {
    return { client_id: ownUrl + CLIENT_DOCUMENT_PATH };
  }
  const advice = `Create an OAuth app at the vendor with the callback address ${ownUrl}${CALLBACK_PATH}, then have an admin enter its client id and secret in the server's OAuth settings (oauth.client_id, oauth.client_secret).`;
  if (!authority.registration_endpoint) {
    throw upstreamFailure(server, "upstream_rejected", `does not let clients register themselves. ${advice}`);
  }
  const supported = authority.token_endpoint_auth_methods_supported ?? ["client_secret_basic"];
  const method = ["none", "client_secret_basic", "client_secret_post"].find((one) => supported.includes(one));
  const client = await registerClient(authority.issuer, {
    metadata: authority,
    clientMetadata: { ...clientMetadata(ownUrl), token_endpoint_auth_method: method },
    scope,
    fetchFn: oauthFetch(server),
  }).catch((error) => {
    const { code, message } = oauthFailure(server, "refused to register Patchbay", error);
    throw new Failure(code, `${message.replace(/\.?$/, ".")} ${advice}`);
  });
  // Some issuers repeat the method that was asked for, and give no secret to use it with.
  return client.client_secret ? client : { client_id: client.client_id };
}
