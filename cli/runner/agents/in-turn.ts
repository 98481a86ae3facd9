/** Makes a function that runs tasks of one name one after another. */
export function inTurn(): <Result>(name: string, task: () => Promise<Result>) => Promise<Result> {
  const last = new Map<string, Promise<unknown>>();
  return (name, task) => {
    const result = (last.get(name) ?? Promise.resolve()).then(task, task);
    last.set(name, result);
    return result;
  };
}
