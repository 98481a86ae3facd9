import type { z } from "zod";
import type { FailureCode } from "../../core/failure.ts";
import type { Calls } from "../../core/runners/wire/calls.ts";
import type { Machine } from "./machine.ts";

/** A failure that whoever made the request is shown, under one of the server's codes. */
export class Refusal extends Error {
  readonly code: FailureCode;

  constructor(code: FailureCode, message: string) {
    super(message);
    this.code = code;
  }
}

export interface Request<Event = never> {
  /** Aborts when the request is cancelled or times out, or the link drops. */
  signal: AbortSignal;
  emit(event: Event): void;
}

export type Handler<Input = never, Output = unknown, Event = never> = (
  input: Input,
  request: Request<Event>,
) => Output | Promise<Output>;

/** One handler for each call named `<Name>.<verb>`, by its verb. */
type Handlers<Name extends string> = {
  [Key in keyof Calls as Key extends `${Name}.${infer Verb}` ? Verb : never]: Handler<
    Calls[Key]["input"],
    Calls[Key]["output"],
    Calls[Key]["event"]
  >;
};

export interface Opened<Verbs = Record<string, Handler>> {
  handlers: Verbs;
  /** What the server is told about it at each connection. Never a secret. */
  offer?: Record<string, unknown>;
  /** Runs when the runner stops, before all its processes are ended. */
  close?(): Promise<void>;
}

/** Something that a runner can do. It is off unless the config file has a section of its name. */
export interface Ability<Name extends string = string, Settings = unknown, Verbs = Record<string, Handler>> {
  name: Name;
  settings: z.ZodType<Settings>;
  open(machine: Machine, settings: Settings): Opened<Verbs> | Promise<Opened<Verbs>>;
}

type AbilityName = keyof Calls extends `${infer Prefix}.${string}` ? Prefix : never;

export function ability<Settings>(
  declaration: { [Name in AbilityName]: Ability<Name, Settings, Handlers<Name>> }[AbilityName],
): Ability {
  return declaration as unknown as Ability;
}
