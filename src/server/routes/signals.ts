import * as z from "zod"
import { DAY } from "../../base/duration.ts"
import { resolveEndpoint } from "../../judge/endpoint.ts"
import { message } from "../../messages/message.ts"
import { Refusal } from "../../messages/refusal.ts"
import { deliverNext } from "../../monitor/alerts/deliver.ts"
import { compareGroups, NoSuchGroups } from "../../monitor/measures/compare-groups.ts"
import { metricsOf } from "../../monitor/metrics.ts"
import type { Monitor } from "../../monitor/monitor.ts"
import { overviewOf } from "../../monitor/overview.ts"
import { Watcher } from "../../monitor/signals/watcher.ts"
import { CODED, MESSAGE, MONEY } from "../../run/run.ts"
import { SIGNALS } from "../../store/alerts/incidents.ts"
import { oneForEach, route } from "../route.ts"
import { givenName, givenTime } from "./shapes.ts"

const UNDELIVERED_KEPT_MS = 30 * DAY
const METRICS = "text/plain; version=0.0.4; charset=utf-8"
const WEEK_MS = 7 * DAY
/** These names are no slips of the pen, so it is no error if no run has them. */
const OWN_ATTRIBUTES = ["version", "agent", "service"]

const incident = z
  .object({
    id: z.string(),
    signal: z.enum(SIGNALS),
    subject: z.string().describe("The group, question, rule, tool, failure mode or service."),
    kind: z.enum(["possible_gap", "regression", "change", "outage"]),
    status: z.enum(["open", "recovered", "lapsed", "superseded"]),
    title: z.string(),
    titleDetails: MESSAGE.optional(),
    message: z.string(),
    ...CODED,
    examples: z.array(z.string()).describe("The ids of runs."),
    openedAt: z.number(),
    endedAt: z.number().optional(),
    ending: z.string().optional(),
    endingDetails: MESSAGE.optional(),
  })
  .meta({ id: "Incident" })

const overview = z.object({
  open: z.array(incident),
  ended: z.array(incident).describe("The latest 50."),
  undelivered: z.array(
    z.object({
      destination: z.string(),
      waiting: z.int(),
      givenUp: z.int(),
      error: z.string().optional(),
      errorDetails: MESSAGE.optional(),
    }),
  ),
  judge: z.object({
    queued: z.int(),
    model: z.string().describe("Absent where no judge reads served runs.").optional(),
    sample: z.number().optional(),
    budget: MONEY.optional(),
    currency: z.string().describe("Of the budget, or else of the model's price. Absent if it has none.").optional(),
    overBudget: z
      .object({ runs: z.int(), budget: z.number() })
      .describe("The runs that were skipped today, as what was left of this budget did not cover them.")
      .optional(),
    failing: z
      .object({ runs: z.int(), reason: MESSAGE.optional() })
      .describe("The runs that failed since the judge last answered, and why the latest did.")
      .optional(),
    unpriced: z
      .array(z.object({ day: z.string(), calls: z.int() }))
      .describe("Calls to a model with no price. They are not in `spending`.")
      .optional(),
    spending: z
      .array(z.object({ day: z.string(), currency: z.string(), amount: z.number(), calls: z.int() }))
      .describe("The last 30 days, newest first."),
  }),
})

const estimate = z.object({ value: z.number(), interval: z.array(z.number()).describe("95%.").optional() })
const figure = estimate.extend({
  name: z.string(),
  nameDetails: MESSAGE,
  unit: z.enum(["share", "dollars", "milliseconds"]),
  runs: z.int(),
  difference: estimate.describe("From the baseline's figure.").optional(),
})

const watcherOf = oneForEach((monitor: Monitor) => new Watcher(monitor))

export const getSignals = route({
  method: "get",
  path: "/api/signals",
  summary: "Incidents, their delivery, and the judge's spending",
  response: overview,
  thread: "reader",
  async job({ store, plan, prices }) {
    const overview = await overviewOf(store, Date.now())
    if (!plan) return overview
    const { model, sample, budget } = plan
    const price = prices.of(resolveEndpoint(plan.judge).model, { input: 1, output: 1 }, Date.now())
    return { ...overview, judge: { ...overview.judge, model, sample, budget, currency: (budget ?? price)?.currency } }
  },
})

export const compareAttribute = route({
  method: "get",
  path: "/api/ab",
  summary: "Compare versions, or the groups of any attribute",
  query: z.strictObject({
    by: givenName.describe("The attribute. The default is version."),
    baseline: givenName.describe("The value that the others are set against. The default is the first seen."),
    service: givenName,
    from: givenTime.describe("The default is a week before `to`."),
    to: givenTime.describe("The default is now."),
  }),
  response: z.object({
    by: z.string(),
    baseline: z.string().optional(),
    groups: z.array(z.object({ value: z.string(), runs: z.int(), figures: z.array(figure) })),
    without: z.int().describe("Runs that lack the attribute."),
    attributes: z.array(z.string()).describe("Those that the runs have, up to 200."),
  }),
  thread: "reader",
  job: ({ store }, { query: { by = "version", to = Date.now(), from = to - WEEK_MS, ...rest } }) =>
    compareGroups(store.measures, { ...rest, by, from, to, mayBeUnset: OWN_ATTRIBUTES.includes(by) }).catch((error) => {
      throw error instanceof NoSuchGroups
        ? new Refusal(400, message("no_such_groups", { reason: error.reason }))
        : error
    }),
})

export const getMetrics = route({
  method: "get",
  path: "/metrics",
  summary: "Metrics for Prometheus",
  response: z.string(),
  responseType: METRICS,
  // The thread that checks the signals has the counts at hand.
  thread: "settler",
  job: async (monitor) => metricsOf(monitor, await watcherOf(monitor).history.at(Date.now()), Date.now()),
})

export async function checkSignals(monitor: Monitor) {
  await monitor.store.outbox.expire(Date.now() - UNDELIVERED_KEPT_MS)
  return watcherOf(monitor).check(Date.now())
}

export const deliverAlert = (monitor: Monitor, destination: string) => deliverNext(monitor, destination)
