import { setTimeout } from "node:timers/promises"
import type { Message } from "../../base/message.ts"
import { MODULE, PYTHON } from "../../config/read-document.ts"
import type { Evaluation } from "../../grade/evaluation.ts"
import { message } from "../../messages/message.ts"
import type { Store } from "../../store/store.ts"
import type { Suite } from "../suite.ts"
import type { ProjectFiles, Snapshot } from "./project-files.ts"

/** Their code is in an image or on another machine. */
const RUNS_ELSEWHERE = /(?:^|[\s/])(docker|docker-compose|podman|nerdctl|kubectl|ssh|curl)(?:\s|$)/

const SAVE_EVERY_MS = 5000
/** A file's time is the kernel's last tick, so an edit just after the end would pass for the evaluation's own. */
const FILE_CLOCK_LAG_MS = 15

/** Keeps an evaluation's record of its project's files, and says whether the trials of an earlier one still hold. */
export class FileRecord {
  readonly #store: Store
  readonly #suite: Suite
  readonly #agent: string
  readonly #files?: ProjectFiles
  #outputs: string[] = []
  #savedAt = -Infinity
  /** Every trial waits for the latest write, so that they are stored in the order in which they ended. */
  #saved?: Promise<void>

  /** `files` is asked for only if the agent could depend on any. */
  static async open(
    store: Store,
    suite: Suite,
    agent: string,
    files: () => Promise<ProjectFiles>,
  ): Promise<FileRecord> {
    const definition = suite.agents.get(agent)
    const runsCode =
      MODULE.test(suite.file) || PYTHON.test(suite.file) || (typeof definition === "object" && "command" in definition)
    return new FileRecord(store, suite, agent, runsCode && !whyOutOfSight(suite, agent) ? await files() : undefined)
  }

  private constructor(store: Store, suite: Suite, agent: string, files?: ProjectFiles) {
    this.#store = store
    this.#suite = suite
    this.#agent = agent
    this.#files = files
  }

  /** Why no trial of the earlier evaluation may be kept. */
  async whyStale(earlier: Evaluation): Promise<Message | undefined> {
    if (!this.#files) return whyOutOfSight(this.#suite, this.#agent)
    let made: Evaluation | undefined = earlier
    while (made) {
      const snapshot = (await this.#store.getEvaluationFiles(made.id)) as Snapshot | undefined
      if (snapshot) {
        const found = this.#files.changeSince(snapshot, !made.conclusion)
        if ("change" in found) return found.change
        this.#outputs = found.outputs
        return undefined
      }
      const source: string | undefined = made.regrades ?? made.resumes
      made = source === undefined ? undefined : await this.#store.getEvaluation(source)
    }
    return message("resume_files_unrecorded")
  }

  /** Called before trials are stored, and at the end, since the record also says until when they ran. */
  save(evaluation: string, isLast = false): Promise<void> | undefined {
    if (this.#files && (isLast || performance.now() - this.#savedAt >= SAVE_EVERY_MS)) {
      this.#savedAt = performance.now()
      const { snapshot } = this.#files
      const outputs = [...snapshot.outputs, ...this.#outputs]
      this.#saved = this.#store.setEvaluationFiles(evaluation, { ...snapshot, outputs, until: Date.now() + 1 })
      if (isLast) this.#saved = this.#saved.then(() => setTimeout(FILE_CLOCK_LAG_MS))
    }
    return this.#saved
  }
}

function whyOutOfSight({ agents }: Suite, name: string): Message | undefined {
  const agent = agents.get(name)
  if (typeof agent !== "object") return undefined
  if ("url" in agent) return message("resume_service_unseen")
  const program = "command" in agent && RUNS_ELSEWHERE.exec([agent.command].flat().join(" "))?.[1]
  return program ? message("resume_program_unseen", { program }) : undefined
}
