import * as z from "zod"
import { DURATION, parseDuration } from "../../base/duration.ts"
import type { Measured } from "../../messages/en/checks.ts"
import { message } from "../../messages/message.ts"
import type { ModelStep, Run, Step } from "../../run/run.ts"
import { amountShape, atLeastOneOf, countShape, saying, templateShape, textLike } from "../shapes.ts"
import { allOf, type CheckKind, type CheckResult, type Finished, MET, missed, unknown, unless } from "./check.ts"

const shape = atLeastOneOf({
  steps: countShape.describe("Model answers, tool calls and retrievals together.").optional(),
  toolCalls: countShape.describe("Tool calls, refused ones included.").optional(),
  tokens: countShape.describe("Input and output tokens together.").optional(),
  cost: amountShape.describe("In US dollars.").optional(),
  time: z
    .union([textLike(DURATION), templateShape], saying(message("must_be_short_time")))
    .describe("The agent's time, without the user's pauses.")
    .optional(),
}).describe("The most that the run may use.")

type Options = z.input<typeof shape>

export const LIMITS: CheckKind<Options> = {
  shape,
  order: 90,
  apply: checkLimits,
}

/** What the run used, in parts. A part that was not recorded is `undefined`. */
const MEASURES: Record<Measured, (run: Run) => (number | undefined)[]> = {
  steps: (run) => countOf(run, ["model", "tool", "retrieval"]),
  toolCalls: (run) => countOf(run, ["tool"]),
  tokens: (run) => (run.usage ? [run] : modelSteps(run)).map(({ usage }) => usage && usage.input + usage.output),
  cost: (run) => (run.cost === undefined ? modelSteps(run) : [run]).map(({ cost }) => cost),
  time: (run) => (run.duration === undefined ? turnsOf(run).map(spanOf) : [run.duration]),
}

function checkLimits(limits: Options, { run, missing }: Finished): CheckResult {
  const result = allOf(
    (Object.keys(MEASURES) as Measured[]).flatMap((key) => {
      const written = limits[key]
      if (written === undefined) return []
      return [within(key === "time" ? parseDuration(String(written)) : Number(written), key, run)]
    }),
  )
  // The run's own totals need no step.
  const isTotal = {
    steps: false,
    toolCalls: false,
    tokens: run.usage,
    cost: run.cost !== undefined,
    time: run.duration !== undefined,
  }
  const counts = (Object.keys(limits) as Measured[]).some((key) => !isTotal[key])
  return unless(counts ? (missing.calls ?? missing.replies) : undefined, result, "missed")
}

function within(limit: number, measure: Measured, run: Run): CheckResult {
  const figures = MEASURES[measure](run)
  const whole = figures.length > 0 && !figures.includes(undefined)
  // Rounded, or costs of 0.1 and 0.2 would be over a limit of 0.3.
  const used = Number(figures.reduce((sum: number, figure) => sum + (figure ?? 0), 0).toPrecision(12))
  if (used > limit) return missed(message("limit_passed", { measure, used, limit, whole }))
  const inPart = figures.some((one) => one !== undefined)
  return whole && used <= limit ? MET : unknown(message("limit_unrecorded", { measure, inPart }))
}

function countOf({ steps }: Run, kinds: readonly Step["kind"][]): number[] {
  return steps.length === 0 ? [] : [steps.filter((step) => kinds.includes(step.kind)).length]
}

function modelSteps({ steps }: Run): ModelStep[] {
  return steps.filter((step) => step.kind === "model")
}

/** Each message of the user with the agent's steps after it, so that the user's pauses fall between turns. */
function turnsOf({ steps }: Run): Step[][] {
  const turns: Step[][] = []
  for (const step of steps) {
    if (step.kind === "user" || turns.length === 0) turns.push([step])
    else turns.at(-1)?.push(step)
  }
  return turns.filter((turn) => turn.some((step) => step.kind !== "user"))
}

function spanOf(turn: readonly Step[]): number | undefined {
  const timesOf = (step: Step | undefined): number[] => [step?.start, step?.end].filter((time) => time !== undefined)
  const times = turn.flatMap(timesOf).sort((a, b) => a - b)
  // Telemetry gives the user's message no time, but then the first step has a start and an end.
  const began = timesOf(turn[0]).length > 0 || timesOf(turn[1]).length === 2
  const ended = timesOf(turn.at(-1)).length > 0
  return began && ended && times.length >= 2 ? (times.at(-1) as number) - (times[0] as number) : undefined
}
