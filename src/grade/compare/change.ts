import type { CaseCount } from "../../stats/interval.ts"
import { chanceOfSoFew } from "../../stats/shuffle-trials.ts"
import type { Fault } from "../faults.ts"
import type { GateOptions } from "../gate.ts"
import type { Change, ChangeKind, Standing } from "./comparison.ts"
import type { Entry, Example } from "./ledger.ts"

export interface Terms {
  risk: NonNullable<GateOptions["risk"]>
  /** What fails the gate in a case for which the baseline has no evidence. */
  forbidden: Fault[]
  /** How unlikely a case's change must be before it is taken for more than noise. */
  noise: number
}

const ROUNDING = 1e-9

/** What became of one case, and what the gate holds against it. Gives nothing where it is as it was. */
export function changeOf(before: Entry | undefined, after: Entry, terms: Terms): Change | undefined {
  const [was, now] = [before?.standing, after.standing]
  const newVeto = firstNew(after.vetoes, before?.vetoes)
  const newRule = firstNew(after.rules, before?.rules)
  const [anyRule] = after.rules?.values() ?? []
  const knewOutcome = was !== undefined && was.outcome.trials > 0
  const knewProcess = was !== undefined && was.process.trials > 0
  const outcomeFell = knewOutcome && (fell(was.outcome, now.outcome, terms) || scoreFell(was, now))
  const processFell = knewProcess && fell(was.process, now.process, terms)
  const unexcused = !knewOutcome && after.failure && terms.forbidden.includes("outcome")
  const ruleCounts = terms.risk === "high" ? newRule : terms.risk === "standard" && !knewProcess && anyRule

  const faults: Fault[] = []
  if (newVeto) faults.push("veto")
  if (ruleCounts || (processFell && terms.risk !== "explore")) faults.push("rule")
  if (outcomeFell || unexcused) faults.push("outcome")

  const processWorse = processFell || newRule !== undefined
  const kind = !was
    ? "new"
    : newVeto || outcomeFell || unexcused
      ? "regressed"
      : processWorse
        ? now.clean.passes < now.outcome.passes
          ? "became_lucky"
          : "regressed"
        : otherChange(was, now, terms)
  if (!kind) return undefined
  const example = newVeto ?? (outcomeFell || unexcused ? after.failure : (newRule ?? after.failure ?? anyRule))
  return {
    kind,
    case: after.case,
    ...(after.variant !== undefined && { variant: after.variant }),
    ...(was && { before: was }),
    after: now,
    ...(faults.length > 0 && { faults }),
    ...(kind !== "fixed" && example),
  }
}

function otherChange(was: Standing, now: Standing, terms: Terms): ChangeKind | undefined {
  if (fell(now.outcome, was.outcome, terms) || fell(now.process, was.process, terms)) return "fixed"
  if (isMixed(now.outcome) || isMixed(now.process)) return "flaky"
  const halves = ["outcome", "process"] as const
  if (halves.some((half) => was[half].trials > 0 && now[half].trials === 0)) return "undecided"
  return halves.some((half) => isMixed(was[half])) ? "flaky" : undefined
}

export function isMixed({ trials, passes }: CaseCount): boolean {
  return passes > 0 && passes < trials
}

/** From all to none is a fall however few the trials, since that is how a deterministic case breaks. */
function fell(before: CaseCount, after: CaseCount, { noise }: Terms): boolean {
  if (before.passes * after.trials <= after.passes * before.trials) return false
  return (before.passes === before.trials && after.passes === 0) || chanceOfSoFew({ before, after }) <= noise
}

/** A known failure can still get worse: every trial now scores less than any did. */
function scoreFell(was: Standing, now: Standing): boolean {
  return now.outcome.passes === 0 && !!was.scores && !!now.scores && now.scores[1] + ROUNDING < was.scores[0]
}

function firstNew(now?: Map<string, Example>, before?: Map<string, Example>): Example | undefined {
  return [...(now ?? [])].find(([id]) => !before?.has(id))?.[1]
}
