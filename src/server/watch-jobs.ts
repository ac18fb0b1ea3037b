import { DAY } from "../base/duration.ts"
import { deliverNext } from "../monitor/alerts/deliver.ts"
import { compareGroups, NoSuchGroups } from "../monitor/measures/compare-groups.ts"
import { metricsOf } from "../monitor/metrics.ts"
import type { Monitor } from "../monitor/monitor.ts"
import { overviewOf } from "../monitor/overview.ts"
import { Watcher } from "../monitor/signals/watcher.ts"
import { Refusal } from "./refusal.ts"

const UNDELIVERED_KEPT_MS = 30 * DAY

export function watchJobs(monitor: Monitor) {
  const { store, plan } = monitor
  const watcher = new Watcher(monitor)
  return {
    /** Only the thread that judges loads a model's client. */
    judge: async () => (await import("../monitor/judging/judge-some.ts")).judgeSome(monitor),
    async watch() {
      await store.outbox.expire(Date.now() - UNDELIVERED_KEPT_MS)
      return watcher.check(Date.now())
    },
    deliver: (destination: string) => deliverNext(monitor, destination),
    metrics: async () => metricsOf(monitor, await watcher.history.at(Date.now()), Date.now()),
    async overview() {
      const { judge, ...overview } = await overviewOf(store, Date.now())
      return { ...overview, judge: { ...judge, model: plan?.model, sample: plan?.sample, budget: plan?.budget } }
    },
    compare: (wanted: Parameters<typeof compareGroups>[1]) =>
      compareGroups(store.measures, wanted).catch((error) => {
        throw error instanceof NoSuchGroups ? new Refusal(400, error.message) : error
      }),
  }
}
