import { Field } from "../ui/fields.tsx";
import type { Agent } from "./frame.tsx";
import { ModelFields, runtimeIn } from "./model-fields.tsx";

/** An agent's runtime: a model that Patchbay calls, or a command on a runner. */
export function RuntimeFields({ runtime }: { runtime?: Agent["runtime"] }) {
  const onRunner = runtime?.type === "runner" ? runtime : undefined;
  return (
    <>
      <ModelFields
        runtime={runtime}
        none={onRunner ? "None: it is on a runner" : "The workspace’s default"}
      />
      <div class="columns">
        <Field
          name="runtime.runner"
          label="Runner"
          placeholder="None"
          value={onRunner?.runner}
          hint="Name one to run the agent on that machine. The provider then does not count."
        />
        <Field
          name="runtime.command"
          label="Command"
          placeholder="claude"
          value={onRunner?.command}
          hint="One of the agents in the runner’s config."
        />
      </div>
    </>
  );
}

export function agentRuntimeIn(form: FormData, before?: Agent["runtime"]): object | null {
  const typed = ["runner", "command", "model", "base_url", "credential"]
    .map((name) => [name, String(form.get(`runtime.${name}`) ?? "").trim()])
    .filter(([, text]) => text);
  const given = Object.fromEntries(typed);
  return given.runner ? { type: "runner", ...given } : runtimeIn(form, before);
}
