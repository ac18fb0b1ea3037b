import { setTimeout as sleep } from "node:timers/promises"
import { onExit } from "signal-exit"

/** SIGTERM comes first because some children, such as `docker run`, must pass it on. */
const GRACE = 2000
const GRACE_AT_EXIT = 200
const POLL = 20

export const HAS_GROUPS = process.platform !== "win32"

/** The process groups of one agent's commands. Ctrl-C does not reach them, so they are ended with this process. */
export class ProcessGroups {
  readonly #live = new Map<number, Promise<void> | undefined>()
  readonly #stopWatching = onExit(() => {
    const left = [...this.#live.keys()].filter((pid) => send(pid, "SIGTERM"))
    // No timer runs once the process is on its way out.
    if (left.length > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, GRACE_AT_EXIT)
    for (const pid of left) send(pid, "SIGKILL")
  })

  add(pid: number): void {
    this.#live.set(pid, undefined)
  }

  end(pid: number): void {
    if (!this.#live.has(pid) || this.#live.get(pid)) return
    this.#live.set(
      pid,
      terminate(pid).then(() => void this.#live.delete(pid)),
    )
  }

  async close(): Promise<void> {
    for (const pid of this.#live.keys()) this.end(pid)
    await Promise.all(this.#live.values())
    this.#stopWatching()
  }
}

async function terminate(pid: number): Promise<void> {
  let alive = send(pid, "SIGTERM")
  for (let waited = 0; alive && waited < GRACE; waited += POLL) {
    await sleep(POLL)
    alive = send(pid, 0)
  }
  if (alive) send(pid, "SIGKILL")
}

/** Whether anything was there to take the signal. */
function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(HAS_GROUPS ? -pid : pid, signal)
  } catch {
    return false
  }
}
