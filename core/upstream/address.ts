import ipaddr from "ipaddr.js";

const PRIVATE_NAME = /^[^.]+$|\.(localhost|local|localdomain|internal|lan|home\.arpa)$/;

/** Whether a URL names this machine or a private network. `URL` has already normalised forms like 0x7f.1. */
export function isPrivateAddress(url: string): boolean {
  const host = new URL(url).hostname.replace(/^\[|\]$|(?<!\.)\.+$/g, "");
  return ipaddr.isValid(host) ? ipaddr.process(host).range() !== "unicast" : PRIVATE_NAME.test(host);
}
