import Tinypool from "tinypool"
import { InputError } from "../base/input-error.ts"
import { type MonitorSettings, openMonitor } from "../monitor/monitor.ts"
import { type Jobs, jobsOf } from "./jobs.ts"
import { Refusal } from "./refusal.ts"

export interface Task {
  job: keyof Jobs
  args: unknown[]
}

/** An error loses its class between threads. Without a `status`, the fault is in the store or the policy. */
export type Answer = { value: unknown } | { message: string; status?: Refusal["status"] }

let jobs: Promise<Jobs> | undefined

export default async function work({ job, args }: Task): Promise<Answer> {
  try {
    jobs ??= openMonitor(Tinypool.workerData as MonitorSettings).then(jobsOf, (error) => {
      jobs = undefined
      throw error
    })
    return { value: await Reflect.apply((await jobs)[job], undefined, args) }
  } catch (error) {
    if (error instanceof Refusal) return { message: error.message, status: error.status }
    if (error instanceof InputError) return { message: error.message }
    throw error
  }
}
