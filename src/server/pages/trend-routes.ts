import * as z from "zod"
import { DURATION, parseDuration } from "../../base/duration.ts"
import type { Api } from "../api.ts"
import { givenName, givenTime, verdict } from "../api-shapes.ts"
import type { Thread } from "../threads.ts"

const runs = z.int()
const bucket = z.looseObject({
  start: z.number(),
  runs,
  verdicts: z.partialRecord(verdict, runs).describe("As in the list of runs."),
  brokeUnscored: runs.describe("The unscored runs whose process failed."),
  broke: z.looseObject({ hits: runs, runs }).describe("Runs that broke a rule that needs no judge."),
  scores: z.record(z.string(), z.looseObject({ mean: z.number(), runs })),
  cost: z.looseObject({ total: z.number(), runs }).describe("In US dollars.").optional(),
  latency: z.looseObject({ median: z.number(), p95: z.number(), runs }).describe("In milliseconds.").optional(),
})

export function trendRoutes(api: Api, analyst: Thread): void {
  api.add(
    {
      method: "get",
      path: "/api/trends",
      summary: "Verdicts, scores, cost and latency over time",
      query: z.strictObject({
        from: givenTime.describe("The default is `span` before `to`."),
        to: givenTime.describe("The default is just after the start of the newest run."),
        span: z.string().regex(DURATION, "must be a time such as 90m, 24h or 14d.").default("14d"),
        service: givenName,
      }),
      response: z.looseObject({
        from: z.number(),
        to: z.number(),
        bucketMs: z.int(),
        runs,
        services: z.array(z.string()).describe("Every service in the period, whatever the filter."),
        buckets: z.array(bucket).describe("From 24 to 60, oldest first, the empty ones too."),
        total: bucket,
      }),
    },
    ({ query: { span, ...period }, project }) => analyst.of(project).run("trends", period, parseDuration(span)),
  )
}
