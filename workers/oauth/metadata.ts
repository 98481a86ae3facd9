import { ASSERTION_ALGORITHMS } from "../../core/oauth/authenticate.ts";
import { GRANT_TYPES } from "../../core/oauth/clients.ts";
import { AUTH_METHODS } from "../../core/oauth/profile.ts";

export const ENDPOINTS = {
  authorize: "/oauth/authorize",
  token: "/oauth/token",
  register: "/oauth/register",
  revoke: "/oauth/revoke",
} as const;

/** RFC 8414. */
export function serverMetadata(issuer: string): object {
  return {
    issuer,
    authorization_endpoint: issuer + ENDPOINTS.authorize,
    token_endpoint: issuer + ENDPOINTS.token,
    registration_endpoint: issuer + ENDPOINTS.register,
    revocation_endpoint: issuer + ENDPOINTS.revoke,
    response_types_supported: ["code"],
    response_modes_supported: ["query"],
    grant_types_supported: GRANT_TYPES,
    code_challenge_methods_supported: ["S256"],
    token_endpoint_auth_methods_supported: AUTH_METHODS,
    token_endpoint_auth_signing_alg_values_supported: ASSERTION_ALGORITHMS,
    revocation_endpoint_auth_methods_supported: AUTH_METHODS,
    revocation_endpoint_auth_signing_alg_values_supported: ASSERTION_ALGORITHMS,
    authorization_response_iss_parameter_supported: true,
    client_id_metadata_document_supported: true,
  };
}

/** RFC 9728. */
export function resourceMetadata(issuer: string, path: string): object {
  return {
    resource: issuer + path,
    resource_name: "Patchbay",
    authorization_servers: [issuer],
    bearer_methods_supported: ["header"],
  };
}
