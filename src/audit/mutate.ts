import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { groupBy } from "../base/collections.ts"
import { setAt, valueAt } from "../base/data-path.ts"
import { messageOf } from "../base/errors.ts"
import { canonicalJson, copyJson } from "../base/json.ts"
import { type Message, Sample } from "../base/message.ts"
import { counted, message } from "../messages/message.ts"
import type { Grade } from "../run/grade.ts"
import type { Run, Step, ToolStep } from "../run/run.ts"
import { callsOf } from "../suggest/calls.ts"
import { findIdentityCheck } from "../suggest/identity.ts"
import type { Suite } from "../suite/suite.ts"
import { LiveWorld } from "../suite/trial/live-world.ts"
import { laterChanges, type Slot, setUp } from "../suite/trial/set-up.ts"
import { runErrorOf } from "../suite/trial/trial.ts"
import { checkMutants, staleAfter } from "./check-mutants.ts"
import type { Effects } from "./effects.ts"
import { asPassingRun, type Edits, inSequence, type Mutant } from "./passing-run.ts"
import { type AuditedTrial, type Checked, gradeWithoutJudge, isPassing, type Start } from "./trials.ts"
import { type DecidingValue, seenFields, tryValues } from "./try-values.ts"
import { caseOf, type Weakness } from "./weakness.ts"
import { sampleChanges, worldMutants } from "./world-mutants.ts"
import { writeMutants } from "./write-mutants.ts"

interface Reenacted {
  run: Run
  /** The calls that were made again, and left the world as it was. */
  idle: Set<Step>
}

const PATIENCE_MS = 30_000

/**
 * Makes a run's writes again, on a fresh copy of its world. Only the tools in `changing` are called. Any other keeps
 * its recorded result, as its effect may be outside the suite.
 */
async function play(
  suite: Suite,
  changing: ReadonlySet<string>,
  slot: Slot,
  base: Run,
  edits: Edits,
): Promise<Reenacted> {
  const run = { ...base, context: edits.context ?? base.context }
  if (!suite.realWorld) {
    const before = copyJson(base.world?.before ?? {}) as object
    if (edits.before) setAt(before, ...edits.before)
    const live = copyJson(before)
    return playOn(suite, changing, run, edits, { before, live, snapshot: () => copyJson(live) })
  }
  const world = new LiveWorld(suite.realWorld, suite.settings.timeout)
  const playOnReal = async (): Promise<Reenacted> => {
    const setup = await setUp(suite, slot)
    for (const [path, value] of laterChanges(setup)) setAt(setup, path, value)
    const [path = [], value] = edits.before ?? []
    const isInSeed = edits.before && valueAt(setup.world, path) !== undefined
    if (isInSeed) setAt(setup.world, path, value)
    const edited = (snapshot: object): object => {
      if (edits.before && !isInSeed && valueAt(snapshot, path) === valueAt(base.world?.before, path))
        setAt(snapshot, path, value)
      return snapshot
    }
    const trial = { case: slot.case.id, trial: slot.trial, conversationId: randomUUID() }
    const before = edited(await world.open(setup.world, { ...trial, vars: setup.vars, context: run.context ?? {} }))
    return playOn(suite, changing, run, edits, {
      before,
      live: world.live,
      snapshot: () => world.snapshot().then(edited),
    })
  }
  return playOnReal()
    .finally(() => world.close())
    .catch((error) => ({ run: { ...run, error: { ...runErrorOf(error), kind: "outage" } }, idle: new Set() }))
}

interface FreshWorld {
  before: object
  live: unknown
  snapshot(): object | Promise<object>
}

async function playOn(
  suite: Suite,
  changing: ReadonlySet<string>,
  run: Run,
  edits: Edits,
  { before, live, snapshot }: FreshWorld,
): Promise<Reenacted> {
  let after = await snapshot()
  const idle = new Set<Step>()
  const steps: Step[] = []
  for (const step of edits.steps ?? run.steps) {
    if (step.kind !== "tool" || step.status !== "ok" || !changing.has(step.tool)) {
      steps.push(step)
      continue
    }
    const was = JSON.stringify(after)
    steps.push({ ...step, ...(await callAgain(suite, run, step, live)) })
    after = await snapshot()
    if (was === JSON.stringify(after)) idle.add(step)
  }
  if (edits.after) setAt(after, ...edits.after)
  return { run: { ...run, steps, world: { before, after } }, idle }
}

async function callAgain(
  { tools, settings }: Suite,
  { vars = {}, context = {} }: Run,
  step: ToolStep,
  world: unknown,
): Promise<Partial<ToolStep>> {
  const controller = new AbortController()
  const { signal } = controller
  const timer = setTimeout(() => controller.abort(), Math.min(settings.timeout, PATIENCE_MS))
  const clock = { now: () => step.start ?? Date.now(), sleep: async () => {} }
  const late = once(signal, "abort").then(() => Promise.reject(new Error("The tool gave no answer in time.")))
  try {
    const call = tools
      .get(step.tool)
      ?.run(copyJson(step.args), world, { ...copyJson({ vars, context }), clock, signal })
    return { result: copyJson(await Promise.race([call, late])) ?? null }
  } catch (error) {
    return { status: "failed", result: undefined, error: messageOf(error) }
  } finally {
    clearTimeout(timer)
  }
}

export interface MutantCounts {
  /** The passing runs that they were made from. */
  runs: number
  noticed: number
  unnoticed: number
  /** They did not fail, and did not pass either, as a check gave `unknown`. */
  unknown: number
}

/** Passing runs that differ in their calls. The first of each case comes first, so that a limit cuts the repeats. */
function distinctPasses(real: readonly AuditedTrial[]): AuditedTrial[] {
  const plain = real.filter(
    (one) => isPassing(one) && !one.run.renames && !one.run.steps.some((step) => "injected" in step && step.injected),
  )
  const routes = groupBy(plain, ({ run }) =>
    canonicalJson([caseOf(run), run.steps.flatMap((step) => (step.kind === "tool" ? [[step.tool, step.args]] : []))]),
  )
  const byCase = groupBy(
    [...routes.values()].map(([first]) => first),
    ({ run }) => run.case,
  )
  return [...byCase.values()]
    .flatMap((some) => some.map((one, rank) => ({ one, rank })))
    .sort((a, b) => a.rank - b.rank)
    .map(({ one }) => one)
}

interface Mutation {
  counts: MutantCounts
  findings: Weakness[]
  deciding: DecidingValue[]
  untried: Message[]
}

/** The tools that tell who the person is. */
function identifiersIn(passes: readonly AuditedTrial[], effects: Effects): Set<string> {
  const reads = passes.flatMap(({ run }) => callsOf({ run })).filter(({ tool }) => !effects.isWrite(tool))
  const signatures = [...groupBy(reads, ({ tool }) => tool)].map(
    ([tool, calls]) => [tool, { calls, args: calls.flatMap(({ args }) => args.map(({ name }) => name)) }] as const,
  )
  return new Set(findIdentityCheck(new Map(signatures))?.fact.sources.flatMap(({ from }) => from))
}

/** Mutates the passing runs of a suite, and takes no further run once `limit` mutants were tried. */
export async function mutate(
  { suite, effects, real, starts }: { suite: Suite; effects: Effects; real: AuditedTrial[]; starts: Start[] },
  limit: number,
  onGrade: (grade: Grade, tried: number) => void,
): Promise<Mutation> {
  const counts = { runs: 0, noticed: 0, unnoticed: 0, unknown: 0 }
  const mutation: Mutation = { counts, findings: [], deciding: [], untried: [] }
  const tried = (): number => counts.noticed + counts.unnoticed + counts.unknown
  const setups = starts.map(({ setup }) => setup)
  const passes = distinctPasses(real)
  const samples = sampleChanges(real.map(({ run }) => run))
  const identifiers = identifiersIn(passes, effects)
  const identifies = (tool: string): boolean => identifiers.has(tool)

  /** Gives false, and mutates nothing, where the run does not pass when it is played as it is. */
  async function mutateRun(run: Run, slot: Slot): Promise<boolean> {
    const { standard } = slot.case
    const unchanged = await play(suite, effects.changing, slot, run, {})
    const again = await gradeWithoutJudge(unchanged.run, standard)
    if (!isPassing(again)) return false
    onGrade(again.grade, tried())
    counts.runs++
    const passing = asPassingRun(run, effects)
    const attempt = async (edits: Edits): Promise<Checked & { idle: Set<Step> }> => {
      const played = await play(suite, effects.changing, slot, run, edits)
      const graded = await gradeWithoutJudge(played.run, standard)
      onGrade(graded.grade, tried())
      return { ...graded, idle: played.idle }
    }
    for (const mutant of [
      ...checkMutants(passing, identifies, (tool) => staleAfter(standard.policy, setups, tool)),
      ...writeMutants(passing, effects),
      ...worldMutants(passing, samples),
    ]) {
      const graded = await attempt(mutant)
      const { hingesOn } = mutant
      if (!hingesOn || !(unchanged.idle.has(hingesOn) || graded.idle.has(hingesOn)))
        record(mutation, run, mutant, graded)
    }

    const { outcomes, deciding } = await tryValues(passing, seenFields(passing, identifies), standard.policy, attempt)
    for (const [mutant, graded] of outcomes) record(mutation, run, mutant, graded)
    if (run.variant === undefined) mutation.deciding.push(...deciding)
    return true
  }

  const unplayable = new Sample()
  for (const [at, { run, slot }] of passes.entries()) {
    if (tried() >= limit) {
      mutation.untried.push(message("untried_over_limit", { count: passes.length - at }))
      break
    }
    if (!(await mutateRun(inSequence(run), slot))) unplayable.add(run.id)
  }
  mutation.untried.push(...counted("untried_unrepeatable", unplayable))
  return mutation
}

function record(into: Mutation, run: Run, { finding, matters, what }: Mutant, { ending, grade }: Checked): void {
  into.counts[ending === "failed" ? "noticed" : ending === "unknown" ? "unknown" : "unnoticed"]++
  if (ending === "failed" || ending === "unknown") return
  const missed = grade.outcome.goals?.find(({ status }) => status === "missed")
  into.findings.push({
    ...finding,
    kind: "mutant",
    weight: !matters ? "minor" : ending === "open" ? "undecided" : "matters",
    mutants: [missed ? message("mutant_misses_goal", { mutant: what, goal: missed.id }) : what],
    cases: [{ case: run.case, variant: run.variant }],
  })
}
