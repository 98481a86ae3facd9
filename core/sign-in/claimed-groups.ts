import { groupsNamed, readMemberships, setGroups } from "../access/memberships.ts";
import { groupsCanRestrict } from "../access/mentions.ts";
import { authorOf } from "../access/person.ts";
import type { Caller } from "../calls/caller.ts";
import { commit } from "../calls/commit.ts";
import type { Platform } from "../platform.ts";

/** Brings a person's groups in one workspace into line with the provider's claim. Names of no group are ignored. */
export async function followClaim(platform: Platform, caller: Caller, names: string[]): Promise<void> {
  const author = authorOf(platform, caller);
  const { id, name } = caller.user;
  const [claimed, held] = await Promise.all([
    groupsNamed(author, names),
    readMemberships(author, "userId", [id]),
  ]);
  const joined = claimed.filter((group) => !held.some(({ groupId }) => groupId === group.id));
  const left = held.filter((group) => group.source === "sso" && !names.includes(group.name));
  if (joined.length + left.length === 0) return;
  const namesOf = (groups: { name: string }[]) => groups.map((group) => group.name);
  await commit(author, {
    writes: setGroups(
      author,
      id,
      claimed.map((group) => group.id),
      "sso",
    ),
    outdates: "access",
    revokes: left.length > 0 || (await groupsCanRestrict(author.store)),
    event: {
      action: "user.groups_synced",
      target: name,
      details: { joined: namesOf(joined), left: namesOf(left) },
    },
  });
}
