// Preloaded (`node --import`) into servers that would bind a fixed port on every address. It makes them take a
// free port on loopback instead, and tell their parent which.
import { type AddressInfo, Server } from "node:net";

Server.prototype.listen = function (this: Server, ...args: unknown[]) {
  this.once("listening", () => {
    const url = `http://127.0.0.1:${(this.address() as AddressInfo).port}`;
    if (process.send) process.send(url);
    else console.log(`Listening at ${url}`);
  });
  const callback = args.find((arg) => typeof arg === "function");
  if (callback) this.once("listening", callback as () => void);
  // Given a host, `listen` binds a tick later, and the conformance suite reads its port at once. This is its last step.
  this._listen2("127.0.0.1", 0, 4);
  return this;
};

// One that was forked does not outlive its parent.
process.on("disconnect", () => process.exit());
