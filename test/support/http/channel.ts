type Methods = Record<string, (...args: never[]) => unknown>;

/** Two-way calls over a WebSocket: serves `methods`, and returns a function that calls the other side's. */
export function openChannel(socket: WebSocket, methods: Methods) {
  const waiting = new Map<number, PromiseWithResolvers<unknown>>();
  const send = (message: object) => socket.readyState === 1 && socket.send(JSON.stringify(message));
  let lastId = 0;

  async function receive(text: string) {
    const { id, method, args, value, error } = JSON.parse(text);
    if (method) {
      try {
        send({ id, value: await methods[method](...args) });
      } catch (cause) {
        send({ id, error: String(cause) });
      }
      return;
    }
    if (error) waiting.get(id)?.reject(new Error(error));
    else waiting.get(id)?.resolve(value);
    waiting.delete(id);
  }

  socket.addEventListener("message", ({ data }) => void receive(data as string));
  socket.addEventListener("close", () => {
    for (const call of waiting.values()) call.reject(new Error("The tunnel closed"));
  });

  return <T>(method: string, ...args: unknown[]): Promise<T> => {
    const call = Promise.withResolvers<unknown>();
    waiting.set(++lastId, call);
    send({ id: lastId, method, args });
    return call.promise as Promise<T>;
  };
}
