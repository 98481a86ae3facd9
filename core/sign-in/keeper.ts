/** So many times within any span of this length. */
export interface Limit {
  times: number;
  withinMs: number;
}

export type Redemption = "accepted" | "wrong" | "locked";

/** The exact counters and outstanding codes of one subject, such as an address. It forgets them as they expire. */
export interface LoginKeeper {
  /** Counts one use, unless the limit has been reached. */
  take(limit: Limit): Promise<boolean>;
  /** Keeps a code's digest for the limit's span, unless too many codes have been asked for. */
  issue(codeDigest: string, limit: Limit): Promise<boolean>;
  /** Spends every outstanding code if this is one of them, and otherwise counts a failure. */
  redeem(codeDigest: string, failures: Limit): Promise<Redemption>;
}
