import { createHmac } from "node:crypto";
import { DomUtils, parseDocument } from "htmlparser2";
import { expect } from "vitest";
import type { Gateway } from "./clients/actor.ts";
import { serve } from "./http/serve.ts";

export const LINE = {
  account_sid: `AC${"0".repeat(32)}`,
  auth_token: "0123456789abcdef0123456789abcdef",
  from_number: "+14155550100",
};

/** A TwiML document's verbs by name, each with its attributes and its `text`. */
function verbsIn(twiml: string) {
  const elements = DomUtils.findAll(() => true, parseDocument(twiml, { xmlMode: true }));
  return Object.fromEntries(
    elements.map((verb) => [verb.name, { ...verb.attribs, text: DomUtils.textContent(verb) }]),
  );
}

/** A stand-in for Twilio's Calls API, written from its documentation, which can also play the person called. */
export async function startTwilio(gateway: Pick<Gateway, "fetch"> = globalThis) {
  const calls = [];
  const refusals: Response[] = [];
  const server = await serve((_request, { url, headers, body }) => {
    const isAccount = url.pathname === `/2010-04-01/Accounts/${LINE.account_sid}/Calls.json`;
    if (!isAccount || headers.authorization !== `Basic ${btoa(`${LINE.account_sid}:${LINE.auth_token}`)}`)
      return Response.json({ code: 20003, message: "Authenticate", status: 401 }, { status: 401 });
    if (refusals.length > 0) return refusals.shift();
    const sid = `CA${String(calls.length).padStart(32, "0")}`;
    calls.push({ ...Object.fromEntries(new URLSearchParams(body)), sid });
    return Response.json({ sid, status: "queued" }, { status: 201 });
  });

  function callBack(url: string, fields: object = {}, token = LINE.auth_token) {
    const form = {
      From: LINE.from_number,
      CallStatus: "in-progress",
      AccountSid: LINE.account_sid,
      ...fields,
    };
    const signed = Object.keys(form)
      .sort()
      .reduce((text, name) => text + name + form[name], url);
    const headers = {
      "content-type": "application/x-www-form-urlencoded",
      "x-twilio-signature": createHmac("sha1", token).update(signed).digest("base64"),
    };
    return gateway.fetch(url, { method: "POST", headers, body: String(new URLSearchParams(form)) });
  }

  /** The TwiML that one request gets. */
  async function twiml(url: string, SpeechResult?: string) {
    const response = await callBack(url, SpeechResult === undefined ? {} : { SpeechResult });
    expect(response.headers.get("content-type")).toContain("text/xml");
    return verbsIn(await response.text());
  }

  /** Follows redirects, and gives what is said and, unless the call then ends, where the answer goes. */
  async function turn(url: string, speech?: string): Promise<{ said?: string; next?: string }> {
    const { Redirect, Gather, Say } = await twiml(url, speech);
    if (Redirect) return turn(Redirect.text);
    return { said: Say?.text, next: Gather?.action };
  }

  const settings = { PATCHBAY_TWILIO_API_URL: server.url, PATCHBAY_PHONE_ENABLED: "true" };
  return { ...server, settings, calls, refusals, callBack, twiml, turn };
}
