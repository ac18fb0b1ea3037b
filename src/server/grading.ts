import PQueue from "p-queue"
import type { Health } from "./health.ts"
import { settleNext } from "./settle-next.ts"
import type { Threads } from "./threads.ts"

/** How a project's due work gets done. Each says whether there is more to do at once. */
export interface Grading {
  /** `among` names traces by their id. */
  settle(project: string, among?: string[]): Promise<boolean>
  judge(project: string): Promise<boolean>
}

/** In this process's own threads. */
export function ownGrading(
  { settler, judge }: Pick<Threads, "settler" | "judge">,
  health: Health,
  warn: (message: string) => void,
): Grading {
  // One at a time, so that a trace which kills the thread is not taken for another project's.
  const turns = new PQueue({ concurrency: 1 })
  return {
    settle: (project, among) => health.grading(turns.add(() => settleNext(settler.of(project), warn, among))),
    judge: async (project) => (await judge.of(project).run("judge")) > 0,
  }
}
