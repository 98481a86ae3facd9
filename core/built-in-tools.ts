// Loading the catalogue takes a new isolate a quarter of a second, and a relayed call or a list needs only this much
// of it. So cli/compile.ts runs this file, and the Worker gets the resulting data in its place.
import { type BuiltInTool, outlineOf, toolDefinition } from "./calls/outline.ts";
import { operations } from "./catalogue.ts";

export const builtInTools: readonly BuiltInTool[] = operations
  .filter(({ tool }) => tool)
  .map((operation) => {
    if (operation.admits)
      throw new Error(`${operation.name} cannot have \`admits\`: a function would be lost in the build.`);
    return { operation: outlineOf(operation), definition: toolDefinition(operation) };
  });
