import { AsyncLocalStorage } from "node:async_hooks"
import { isNativeError } from "node:util/types"
import Tinypool from "tinypool"
import { cached } from "../base/collections.ts"
import { InputError, messageOf } from "../base/errors.ts"
import { chooseLanguage } from "../messages/language.ts"
import { Refusal } from "../messages/refusal.ts"
import { type Monitor, openMonitor } from "../monitor/monitor.ts"
import { settingsOf } from "../monitor/project-settings.ts"
import { DEFAULT_PROJECT } from "../store/projects/project-name.ts"
import { jobIn, MODULES, type ModuleName } from "./modules.ts"
import type { TaskResult, ThreadTask, WorkerData } from "./threads.ts"
import { type Culprits, deadlineIn } from "./watchdog.ts"

const { projects, slots, language } = Tinypool.workerData as WorkerData
await chooseLanguage(language)
/** Only a job that was in hand when work was stopped gives that work up. A later job tries it afresh. */
const culpritsOfJob = new AsyncLocalStorage<Culprits>()
const deadline = deadlineIn(slots, () => culpritsOfJob.getStore())
const monitors = new Map<string, Promise<Monitor>>()
/** Node looks for the file again on each `import()`. */
const load = cached((name): Promise<Record<string, unknown>> => MODULES[name as ModuleName]())

function monitorFor(project: string): Promise<Monitor> {
  const monitor =
    monitors.get(project) ??
    openMonitor(settingsOf(projects, project), deadline).catch((error) => {
      monitors.delete(project)
      throw error
    })
  monitors.set(project, monitor)
  return monitor
}

export default function start({ task, culprits }: { task: ThreadTask; culprits: Culprits }): Promise<TaskResult> {
  // Its first use slows every later promise of the thread.
  return culprits.size === 0 ? work(task) : culpritsOfJob.run(culprits, work, task)
}

async function work(task: ThreadTask): Promise<TaskResult> {
  try {
    if (task === "open") await monitorFor(DEFAULT_PROJECT)
    else if (task === "close") for (const monitor of monitors.values()) await (await monitor).store.close()
    else {
      const [monitor, exports] = await Promise.all([monitorFor(task.project), load(task.module)])
      return { value: await jobIn(exports[task.name])(monitor, ...(task.args as never[])) }
    }
    return { value: undefined }
  } catch (error) {
    if (error instanceof Refusal) return { status: error.status, reason: error.reason }
    if (error instanceof InputError) return { fault: error.message }
    // SQLite's errors would cross to the main thread as plain objects, with no message.
    throw isNativeError(error) ? error : new Error(messageOf(error))
  }
}
