import { formatDuration, parseDuration } from "../../base/duration.ts"
import { plural } from "../../base/plural.ts"
import type { ModelStep, Run, Step } from "../../run/run.ts"
import type { CheckResult, Finished } from "./check.ts"
import type { CheckOptions } from "./definition.ts"
import { allOf, MET, missed, unknown, unless } from "./results.ts"

type Limit = keyof CheckOptions<"limits">

interface Measure {
  /** What the run used, in parts. A part that was not recorded is `undefined`. */
  parts(run: Run): (number | undefined)[]
  noun: string
  show(figure: number): string
}

const MEASURES: Record<Limit, Measure> = {
  steps: {
    parts: (run) => countOf(run, ["model", "tool", "retrieval"]),
    noun: "steps",
    show: (figure) => plural(figure, "step"),
  },
  toolCalls: { parts: (run) => countOf(run, ["tool"]), noun: "steps", show: (figure) => plural(figure, "tool call") },
  tokens: {
    parts: (run) => (run.usage ? [run] : modelSteps(run)).map(({ usage }) => usage && usage.input + usage.output),
    noun: "tokens",
    show: (figure) => plural(figure, "token"),
  },
  cost: {
    parts: (run) => (run.cost === undefined ? modelSteps(run) : [run]).map(({ cost }) => cost),
    noun: "cost",
    show: (figure) => `$${figure}`,
  },
  time: {
    parts: (run) => (run.duration === undefined ? turnsOf(run).map(spanOf) : [run.duration]),
    noun: "time",
    show: formatDuration,
  },
}

export function checkLimits(limits: CheckOptions<"limits">, { run, missing }: Finished): CheckResult {
  const result = allOf(
    (Object.keys(MEASURES) as Limit[]).flatMap((key) => {
      const written = limits[key]
      if (written === undefined) return []
      return [within(key === "time" ? parseDuration(String(written)) : Number(written), MEASURES[key], run)]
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
  const counts = (Object.keys(limits) as Limit[]).some((key) => !isTotal[key])
  return unless(counts ? (missing.calls ?? missing.replies) : undefined, result, "missed")
}

function within(limit: number, { parts, noun, show }: Measure, run: Run): CheckResult {
  const figures = parts(run)
  const complete = figures.length > 0 && !figures.includes(undefined)
  // Rounded, or costs of 0.1 and 0.2 would be over a limit of 0.3.
  const used = Number(figures.reduce((sum: number, figure) => sum + (figure ?? 0), 0).toPrecision(12))
  if (used > limit) {
    const about = show(used) === show(limit) ? "more than " : complete ? "" : "at least "
    return missed(`The run used ${about}${show(used)}, over the limit of ${show(limit)}.`)
  }
  return complete && used <= limit
    ? MET
    : unknown(`The run does not record ${figures.some((one) => one !== undefined) ? "all of " : ""}its ${noun}.`)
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
