import { messageOf } from "../base/input-error.ts"
import { LOOPBACK } from "./access.ts"
import { Refusal } from "./refusal.ts"
import type { ProjectThread } from "./threads.ts"

/** Whatever goes on failing is noted again well within this. */
const REMEMBERED_MS = 5000
/** An exporter gives up after ten seconds. */
const STORED_WITHIN_MS = 10_000
const GRADED_WITHIN_MS = 30_000
const PROBE_BYTES = { least: 2 ** 16, most: 2 ** 22 }

/** `detail` may name the store, so it is not for everyone. */
interface Fault {
  cause: string
  detail?: string
}

const CANNOT_STORE = "Telemetry is refused, as the store cannot be written."
const TOO_SLOW = `Telemetry has waited over ${STORED_WITHIN_MS / 1000} seconds to be stored.`
const STANDS_STILL = `Grading has stopped: the trace that is first in line has waited there over ${GRADED_WITHIN_MS / 1000} seconds.`

/** Why this process is not ready. Every fault ends by itself, even if no more telemetry comes. */
export class Health {
  readonly #noted = new Map<string, Fault & { at: number }>()
  readonly #storing = new Set<{ since: number }>()
  /** By project. */
  readonly #unwritable = new Map<string, { detail: string; bytes: number }>()
  readonly #firstInLine = new Map<string, { trace: string; since: number }>()

  faults(): Fault[] {
    const now = performance.now()
    return [
      ...[...this.#unwritable.values()].slice(0, 1).map(({ detail }) => ({ cause: CANNOT_STORE, detail })),
      ...([...this.#storing].some(({ since }) => now - since > STORED_WITHIN_MS) ? [{ cause: TOO_SLOW }] : []),
      ...[...this.#noted.values()].filter(({ at }) => now - at < REMEMBERED_MS),
      ...([...this.#firstInLine.values()].some(({ since }) => now - since > GRADED_WITHIN_MS)
        ? [{ cause: STANDS_STILL }]
        : []),
    ]
  }

  note(cause: string, detail?: string): void {
    this.#noted.set(cause, { cause, detail, at: performance.now() })
  }

  /** Follows the storing of an export. A `Refusal` is the sender's mistake. */
  async storing<Result>(project: string, bytes: number, work: Promise<Result>): Promise<Result> {
    const waiting = { since: performance.now() }
    this.#storing.add(waiting)
    try {
      return await work
    } catch (error) {
      if (!(error instanceof Refusal)) this.#unwritable.set(project, { detail: messageOf(error), bytes })
      throw error
    } finally {
      this.#storing.delete(waiting)
    }
  }

  /** Follows one turn of grading. */
  async grading<Result>(work: Promise<Result>): Promise<Result> {
    try {
      return await work
    } catch (error) {
      this.note("Grading has stopped.", messageOf(error))
      throw error
    }
  }

  /** Sees whether a project's line of traces moves, and whether a store that refused telemetry takes it again. */
  async check(project: string, { reader, receiver }: Record<"reader" | "receiver", ProjectThread>): Promise<void> {
    const trace = await reader.run("firstInLine")
    if (trace === undefined) this.#firstInLine.delete(project)
    else if (trace !== this.#firstInLine.get(project)?.trace)
      this.#firstInLine.set(project, { trace, since: performance.now() })

    const refused = this.#unwritable.get(project)
    if (!refused) return
    await receiver.run("probe", Math.min(Math.max(refused.bytes, PROBE_BYTES.least), PROBE_BYTES.most))
    if (this.#unwritable.get(project) === refused) this.#unwritable.delete(project)
  }
}

/** Empty when it is ready. A probe needs no token, so only a process that no other machine can reach gives details. */
export async function whyNotReady(readStore: () => Promise<unknown>, health: Health, host: string): Promise<string> {
  const faults = await readStore().then(
    () => health.faults(),
    (error): Fault[] => [{ cause: "The store cannot be read.", detail: messageOf(error) }],
  )
  const told = faults.flatMap(({ cause, detail }) => (detail && LOOPBACK.test(host) ? [cause, detail] : cause))
  return told.join(" ")
}
