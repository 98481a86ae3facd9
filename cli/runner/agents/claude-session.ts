// Each conversation has a Claude Code config folder of its own, and so its own transcripts and memory.
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Assignment } from "../../../core/runners/wire/agents.ts";
import type { Bench } from "./bench.ts";

const MAX_RETOLD_LENGTH = 200_000;

interface Session {
  folder: string;
  args: string[];
  prompt: string;
  /** Records that the turn succeeded in this session, for the next one to resume. */
  keep(sessionId: string): Promise<void>;
}

function retold({ history, message }: Assignment): string {
  if (history.length === 0) return message;
  const turns = history.map(({ message, response }) => `User: ${message}\n\nYou: ${response}`).join("\n\n");
  return `<conversation_so_far>\n${turns.slice(-MAX_RETOLD_LENGTH)}\n</conversation_so_far>\n\n${message}`;
}

/**
 * Patchbay's history is what counts. Where the folder does not end with the same turn (after a failure, a reset or a
 * move to another runner), a new session starts and is told that history.
 */
export async function openSession({ machine, assignment, scratch }: Bench): Promise<Session> {
  const { agent, conversation, history, message } = assignment;
  if (!conversation)
    return { folder: scratch, args: ["--no-session-persistence"], prompt: message, keep: async () => {} };

  const open = () => machine.folder("agents", agent, "conversations", conversation);
  const folder = await open();
  const mark = join(folder, "last-turn.json");
  const last = JSON.parse((await readFile(mark, "utf8").catch(() => "")) || "{}");
  const resumes = history.length > 0 && last.message === history.at(-1)?.message;
  await rm(resumes ? mark : folder, { recursive: true });
  return {
    folder: await open(),
    args: resumes ? [`--resume=${last.session}`] : [],
    prompt: resumes ? message : retold(assignment),
    keep: (session) => writeFile(mark, JSON.stringify({ session, message })),
  };
}
