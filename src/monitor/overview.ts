import { DAY, dayOf } from "../base/duration.ts"
import type { Overview } from "../report/incidents.ts"
import { UNPRICED } from "../store/judge/spending.ts"
import type { Store } from "../store/store.ts"

const ENDED_LISTED = 50

export type JudgeOverview = Overview["judge"]

export async function overviewOf(store: Store, now: number): Promise<Overview> {
  const days = await store.judgeSpending.since(dayOf(now - 30 * DAY))
  const unpriced = days.flatMap(({ currency, day, calls }) => (currency === UNPRICED ? { day, calls } : []))
  return {
    open: await store.incidents.open(),
    ended: await store.incidents.ended(ENDED_LISTED),
    undelivered: await store.outbox.backlog(),
    judge: {
      queued: await store.judgeJobs.waiting(),
      spending: days.filter(({ currency }) => currency !== UNPRICED),
      ...(unpriced.length > 0 && { unpriced }),
      ...(await store.judgeJobs.setbacks(dayOf(now))),
    },
  }
}
