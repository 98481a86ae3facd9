/** A failure that the user can put right. Its message names the cause and is shown without a stack. */
export class Failure extends Error {}

export function reportFailure(error: unknown): never {
  // The message of a failed system call already names the call, the path and the reason.
  const explained = error instanceof Failure || (error instanceof Error && "syscall" in error);
  console.error(explained ? `error: ${error.message}` : error);
  process.exit(1);
}
