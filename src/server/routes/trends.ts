import * as z from "zod"
import { DURATION, parseDuration } from "../../base/duration.ts"
import { message } from "../../messages/message.ts"
import { Refusal } from "../../messages/refusal.ts"
import { LONGEST_PERIOD_MS, SHORTEST_PERIOD_MS, trendsOf } from "../../monitor/measures/trends.ts"
import { GUARD_COUNTS, RUN_JUDGING, VERDICT } from "../../run/grade.ts"
import { MESSAGE } from "../../run/run.ts"
import { ALL_TIME } from "../../store/runs/measures.ts"
import type { Store } from "../../store/store.ts"
import { route } from "../route.ts"
import { givenEvaluation, givenName, givenTime } from "./shapes.ts"
import { storedEvaluation } from "./stored-evaluation.ts"

const runs = z.int()
const bucket = z
  .object({
    start: z.number(),
    runs,
    verdicts: z.partialRecord(VERDICT, runs).describe("As in the list of runs."),
    brokeUnscored: runs.describe("The unscored runs whose process failed."),
    broke: z.object({ hits: runs, runs }).describe("Runs that broke a rule that needs no judge."),
    thumbsDown: z.object({ hits: runs, runs }).describe("Of the runs with a thumb either way.").optional(),
    scores: z.record(z.string(), z.object({ mean: z.number(), runs })),
    cost: z.object({ total: z.number(), runs }).describe("In US dollars.").optional(),
    latency: z.object({ median: z.number(), p95: z.number(), runs }).describe("In milliseconds.").optional(),
    guard: GUARD_COUNTS.extend({ runs, stoppedRuns: runs })
      .describe("The calls and replies that the guard stopped, in all and by rule, and what shadow mode would have.")
      .optional(),
  })
  .meta({ id: "TrendBucket" })

export const getTrends = route({
  method: "get",
  path: "/api/trends",
  summary: "Verdicts, scores, cost, latency and the guard's work over time",
  query: z.strictObject({
    from: givenTime.describe("The default is `span` before `to`."),
    to: givenTime.describe("The default is just after the start of the newest run."),
    span: z.string().regex(DURATION, "must be a time such as 90m, 24h or 14d.").default("14d"),
    service: givenName,
    evaluation: givenEvaluation,
  }),
  response: z.object({
    from: z.number(),
    to: z.number(),
    bucketMs: z.int(),
    runs,
    services: z.array(z.string()).describe("Every service in the period, whatever the filter."),
    buckets: z.array(bucket).describe("From 24 to 60, oldest first, the empty ones too."),
    total: bucket,
    series: z.record(z.string(), MESSAGE).describe("The name of each series in `scores`."),
    rules: z
      .array(z.object({ id: z.string(), hits: runs, runs }))
      .describe("Served runs that broke each rule, of those in which it was decided. Most broken first."),
    judgedRules: z.array(z.string()).describe("The policy's rules that need a judge, which `broke` leaves out."),
    users: z
      .array(z.object({ id: z.string(), runs }))
      .describe("The 5 with most served runs that broke a rule or got a thumbs-down."),
    posted: z
      .array(z.object({ name: z.string(), runs, mean: z.number().optional() }))
      .describe("The 20 commonest posted scores, other than outcomes and thumbs."),
    judging: z
      .array(z.object({ status: RUN_JUDGING.shape.status, runs, reason: MESSAGE.optional() }))
      .describe("Served runs by status and kind of reason, with the newest's. Those not chosen have none."),
  }),
  thread: "analyst",
  async job({ store, redactor, policy }, { query: { span, service, evaluation, ...given } }) {
    if (evaluation !== undefined) await storedEvaluation(store, evaluation)
    const stored = evaluation === undefined ? service && redactor.text(service) : service
    const to = given.to ?? (await newestEnd(store, evaluation, given.from))
    const from = given.from ?? to - Math.round(parseDuration(span))
    if (to - from < SHORTEST_PERIOD_MS || to - from > LONGEST_PERIOD_MS)
      throw new Refusal(400, message("invalid_period", { leastMs: SHORTEST_PERIOD_MS, mostMs: LONGEST_PERIOD_MS }))
    const rules = evaluation === undefined ? policy.rules : []
    const judgedRules = rules.flatMap(({ id, condition }) => (condition.rubric ? id : []))
    return { ...(await trendsOf(store.measures, { from, to, service: stored, evaluation })), judgedRules }
  },
})

async function newestEnd(store: Store, evaluation: string | undefined, from = -Infinity): Promise<number> {
  const newest =
    evaluation === undefined
      ? (await store.listRuns({}, 1)).runs[0]?.start
      : (await store.measures.count({ ...ALL_TIME, evaluation })).last
  return Math.max(Math.floor(newest ?? Date.now()) + 1, from + SHORTEST_PERIOD_MS)
}
