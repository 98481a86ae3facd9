import { env } from "cloudflare:workers";
import { openPlatform } from "../../workers/platform.ts";
import { type Actor, admin } from "./clients/rest.ts";
import { rpcClient } from "./clients/rpc.ts";
import { signInByCode, visitorOn } from "./clients/visitor.ts";
import { startMailbox } from "./mailbox.ts";
import { newUser, newWorkspace, useSettings } from "./setup.ts";

export const { gateway } = admin;

/** Collects the Worker's mail until the test ends. */
export async function useMailbox(answer?: () => Response) {
  const mailbox = await startMailbox(answer);
  useSettings(mailbox.settings);
  return mailbox;
}

/** A person in a new workspace, with a browser that is signed in. */
export async function signedInPerson(fields: { role?: string } = {}) {
  const [team, mailbox] = await Promise.all([newWorkspace(), useMailbox()]);
  const person = await newUser(team, fields);
  const browser = visitorOn(gateway);
  await signInByCode(browser, person.email, mailbox.nextCode);
  return { team, person, browser, mailbox };
}

export const pingStatus = async (actor: Actor, path = "/mcp") =>
  (await rpcClient(actor, { path }).request("ping")).status;

/** Runs one statement on the main store. It stands in for the passing of time, which leases make hard to fake. */
export async function query(sql: string, ...params: (string | number)[]) {
  return (await openPlatform(env, { waitUntil() {} }).main([{ sql, params }]))[0];
}
