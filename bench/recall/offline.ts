// Preloaded into each server. The benchmark wants only their tool lists, so none gets to open a connection.
import { Socket } from "node:net";

Socket.prototype.connect = () => {
  throw new Error("The recall benchmark runs offline");
};
