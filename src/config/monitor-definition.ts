import * as z from "zod"
import { DURATION, HOUR, parseDuration } from "../base/duration.ts"
import { goalShape } from "../grade/goals/definition.ts"
import { rubricShape } from "../policy/rubric/compile-rubric.ts"
import { oneOrMany, passAtShape, someText } from "./shapes.ts"

const SHARE = "must be a share such as 10% or 0.1."
/** A bare 10 could be meant as either 10% or ten times, so it is refused. */
const share = z.union(
  [z.number().min(0, SHARE).max(1, SHARE), z.string().regex(/^(?:100(?:\.0+)?|\d?\d(?:\.\d+)?) ?[%％]$/, SHARE)],
  SHARE,
)

function timeWithin(least: string, most: string): z.ZodString {
  const message = `must be a time from ${least} to ${most}.`
  const fits = (time: number): boolean => time >= parseDuration(least) && time <= parseDuration(most)
  return z.string(message).refine((time) => DURATION.test(time) && fits(parseDuration(time)), message)
}

const BUDGET = 'must be US dollars a day, such as 5, or an amount with its currency, such as "30 CNY".'
const budget = z.union(
  [z.number().min(0, BUDGET), z.string().regex(/^(?:\$ ?\d+(?:\.\d+)?|\d+(?:\.\d+)?(?: ?[A-Za-z]{3})?)$/, BUDGET)],
  BUDGET,
)

const endpoint = {
  url: someText.describe("$NAME is read from the environment."),
  headers: z.record(z.string(), z.string()).describe("$NAME is read from the environment.").optional(),
}

const judgingShape = z.strictObject({
  goals: z
    .array(
      z.strictObject(
        { ...goalShape.omit({ check: true }).shape, judge: rubricShape },
        "must list maps, such as { id: done, judge: task-done }.",
      ),
    )
    .describe("Questions about each judged run, beside the policy's.")
    .optional(),
  passAt: passAtShape.optional(),
  sample: share.describe("The share of runs that is judged. The default is 10%.").optional(),
  scope: z
    .enum(["replies", "steps"])
    .describe("Whether goals are also asked of each model, tool and retrieval step. The default is replies.")
    .optional(),
  always: oneOrMany(z.enum(["broken-rule", "thumbs-down"]), "broken-rule or thumbs-down")
    .describe("Runs that are judged even outside the sample.")
    .optional(),
  budget: budget.describe("The most that is spent in one day (UTC).").optional(),
  export: z.strictObject(endpoint).describe("An OTLP/HTTP endpoint that is sent each score.").optional(),
})

function signal<Own extends z.ZodRawShape>(own: Own) {
  const minRuns = z.int().min(1).describe("The smallest sample from which it speaks.").optional()
  return z.union([z.boolean(), z.strictObject({ minRuns, ...own })], "must be false, or a map of settings.").optional()
}

const rise = signal({ limit: share.describe("Also alert above this share, whatever the history.").optional() })

const signalsShape = z.strictObject({
  every: timeWithin("100ms", "1d").describe("How often the signals are checked. The default is 1m.").optional(),
  window: timeWithin("1h", "7d")
    .refine((time) => parseDuration(time) % HOUR === 0, "must be whole hours.")
    .describe("The recent time in which a rise is sought. The default is 1d.")
    .optional(),
  stuck: signal({
    by: oneOrMany(someText, "an attribute").describe("What makes a group. The default is intent.").optional(),
    days: z.int().min(1).max(7).describe("How long it must stay at zero. The default is 3.").optional(),
  }),
  halfRight: signal({ points: z.number().min(1).max(100).describe("The rise. The default is 5.").optional() }),
  luckyPasses: rise,
  rules: rise,
  toolFailures: rise,
  modes: signal({}),
  shapes: signal({}),
  silence: signal({ after: timeWithin("100ms", "3d").describe("The default is 1h.").optional() }),
})

const alertShape = z.strictObject({
  ...endpoint,
  format: z
    .enum(["json", "slack", "feishu", "dingtalk", "wecom"])
    .describe("The default is json, or the service's own for the address of a Feishu, DingTalk or WeCom bot.")
    .optional(),
  secret: someText
    .describe("The signing secret of a Feishu or DingTalk bot. $NAME is read from the environment.")
    .optional(),
})

/** What `serve` does with production traffic. */
export const monitorShape = z.strictObject({
  policy: someText.describe("The file of the rules that grade each run, relative to this one.").optional(),
  prices: someText.describe("The file of your own prices, relative to this one.").optional(),
  url: someText.describe("Where people reach the server, for links in alerts and cases.").optional(),
  judging: judgingShape.describe("Turns the judge on. See the bill first, with `nofluke estimate`.").optional(),
  signals: signalsShape.optional(),
  alerts: z.array(alertShape).describe("Webhooks that are told of each incident and its end.").optional(),
})

export type MonitorDefinition = z.infer<typeof monitorShape>
export type JudgingDefinition = z.infer<typeof judgingShape>
export type SignalsDefinition = z.infer<typeof signalsShape>
