export const CALLBACK_PATH = "/upstream-oauth/callback";
export const CLIENT_DOCUMENT_PATH = "/upstream-oauth/client.json";

/** The page that connects a server. It names no person: whoever opens it connects their own account. */
export function connectUrl(ownUrl: string, workspace: string, server: string): string {
  return `${ownUrl}/connect/${workspace}/${server}`;
}
