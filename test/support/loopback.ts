// Preloaded (`node --import`) into servers that would bind a fixed port on every address. It makes them take a
// free port on loopback instead, and tell their parent which.
import { type AddressInfo, Server } from "node:net";

const { listen } = Server.prototype;
Server.prototype.listen = function (this: Server, ...args: unknown[]) {
  this.once("listening", () => {
    const url = `http://127.0.0.1:${(this.address() as AddressInfo).port}`;
    if (process.send) process.send(url);
    else console.log(`Listening at ${url}`);
  });
  const callback = args.find((arg) => typeof arg === "function");
  return listen.call(this, { port: 0, host: "127.0.0.1" }, callback as () => void);
};

// One that was forked does not outlive its parent.
process.on("disconnect", () => process.exit());
