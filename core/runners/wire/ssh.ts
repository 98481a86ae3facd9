import type { Call } from "./messages.ts";

export type SshCalls = {
  "ssh.grant": Call<
    { agent: string; public_key: string; ttl_ms: number },
    { host: string; port: number; user: string; folder: string; expires_at: number }
  >;
};
