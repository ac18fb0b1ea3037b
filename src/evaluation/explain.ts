import { addToGroup } from "../base/collections.ts"
import { isSettled } from "../grade/causes/cause.ts"
import type { PassingRun } from "../grade/causes/compared.ts"
import { Leeway } from "../grade/causes/leeway.ts"
import { callsIn, roleOf, type WantedCall, writeDigests, writesIn } from "../grade/causes/writes.ts"
import { pairKey } from "../grade/compare/ledger.ts"
import { causeAmongPeers, playAsGraded } from "../grade/grade-run.ts"
import type { Played } from "../grade/run-end.ts"
import type { Policy } from "../policy/policy.ts"
import { everyResult, type Report } from "../report/report.ts"
import type { Cause, RunResult, WriteDigest } from "../run/grade.ts"
import type { Run } from "../run/run.ts"
import type { GradedRun } from "../store/runs/graded-run.ts"
import type { Store } from "../store/store.ts"

/** Passing runs of one case that a failure is compared with. Each has other writes. */
const PASSES_KEPT = 4
const LOADED_AT_ONCE = 100

interface Failure {
  result: RunResult
  policy: Policy
}

interface Pass {
  id: string
  writes?: WriteDigest[]
}

/** The passing runs of one evaluation, by case and perturbation. */
interface Source {
  passes: Map<string, Pass[]>
  evaluation: string
  isBaseline?: true
}

/** Gives each failure its final cause once all runs are in, as the passing run that explains it may come later. */
export class Explainer {
  /** By case and perturbation. */
  readonly #passes = new Map<string, Pass[]>()
  /** By id. Their results are read back from the store, as there may be very many. */
  readonly #failures = new Map<string, Policy>()
  readonly #leeway = new Leeway()

  /** Notes on a passing result what it wrote. Says whether the run is a failure whose cause `finish` will give. */
  add(result: RunResult, played: Played): boolean {
    if (result.outcome.status === "pass") this.#addPass(result, played)
    if (!result.cause || !mayChange(result.cause, played)) return false
    this.#failures.set(result.id, played.state.policy)
    return true
  }

  #addPass(result: RunResult, played: Played): void {
    const { run, state } = played
    if (state.history.missing.calls) return
    const calls = callsIn(played)
    if (calls.some(({ step, done }) => done === "unknown" && roleOf(state.policy, step.tool) !== "read")) return
    if (run.expected?.calls) this.#leeway.add(calls, run.expected.calls)
    if (result.case === undefined) return
    result.writes = writeDigests(played)
    const first = this.#passes.get(keyOf(result))?.[0]?.writes
    if (first && !run.expected?.calls) this.#leeway.addPair(first, result.writes)
    keepPass(this.#passes, result)
  }

  /** Yields each failure that was held back, in the order added, with its final cause, and stores what changed. */
  async *finish(store: Store, evaluation: string, baseline?: Report): AsyncGenerator<RunResult> {
    if (this.#failures.size === 0) return
    const sources: Source[] = [{ passes: this.#passes, evaluation }]
    if (baseline) {
      const passes = new Map<string, Pass[]>()
      for await (const result of everyResult(baseline)) keepPass(passes, result)
      sources.push({ passes, evaluation: baseline.evaluation.id, isBaseline: true })
    }
    const batch: Failure[] = []
    for await (const result of everyResult({ results: (filter) => store.results(evaluation, filter) })) {
      const policy = this.#failures.get(result.id)
      if (policy && batch.push({ result, policy }) >= LOADED_AT_ONCE)
        yield* await this.#explain(store, evaluation, batch.splice(0), sources)
    }
    yield* await this.#explain(store, evaluation, batch, sources)
  }

  async #explain(store: Store, evaluation: string, failures: Failure[], sources: Source[]): Promise<RunResult[]> {
    const passing = new Map<string, PassingRun[]>()
    for (const source of sources) await loadPasses(store, failures, source, passing)
    const due = failures.filter(({ result }) => passing.has(keyOf(result)) || this.#leeway.isInformed)
    const ids = due.map(({ result }) => result.id)
    const runs = await runsOf(store, evaluation, ids)
    const changed: GradedRun[] = []
    for (const { result, policy } of due) {
      const run = runs.get(result.id) as Run
      const peers = { passing: passing.get(keyOf(result)), leeway: this.#leeway }
      const cause = causeAmongPeers(run, result, policy, peers)
      if (isSame(cause, result.cause)) continue
      result.cause = cause
      changed.push({ run, result })
    }
    if (changed.length > 0) await store.replaceRuns(evaluation, changed)
    return failures.map(({ result }) => result)
  }
}

/** Whether other runs could give a better cause. */
function mayChange(cause: Cause, { run, state }: Played): boolean {
  if (isSettled(cause)) return false
  const calls = run.expected?.calls
  if (!calls) return run.case !== undefined
  const tools = [...state.history.called, ...calls.map(({ tool }) => tool)]
  const isOfWrite =
    cause.basis === "expected" && cause.tool !== undefined && roleOf(state.policy, cause.tool) === "write"
  return !isOfWrite || tools.some((tool) => roleOf(state.policy, tool) === "maybe")
}

async function loadPasses(
  store: Store,
  failures: readonly Failure[],
  { passes, evaluation, isBaseline }: Source,
  into: Map<string, PassingRun[]>,
): Promise<void> {
  const policies = new Map(failures.map(({ result, policy }) => [keyOf(result), policy]))
  const wanted = [...policies].flatMap(([key, policy]) =>
    (passes.get(key) ?? []).map((pass) => ({ key, policy, pass })),
  )
  if (wanted.length === 0) return
  const runs = await runsOf(
    store,
    evaluation,
    wanted.map(({ pass }) => pass.id),
  )
  for (const { key, policy, pass } of wanted) {
    const name = { id: pass.id, ...(isBaseline && { evaluation }) }
    const run = runs.get(pass.id)
    const played = run && playAsGraded(run, policy)
    // A baseline that came as a report has no steps.
    const calls: WantedCall[] | undefined = played && !played.state.history.missing.calls ? writesIn(played) : undefined
    if (calls) addToGroup(into, key, { ...name, calls })
    else if (pass.writes) addToGroup(into, key, { ...name, digests: pass.writes })
  }
}

function keyOf({ case: name, id, variant }: RunResult): string {
  return name === undefined ? `\0${id}` : pairKey(name, variant)
}

function keepPass(passes: Map<string, Pass[]>, result: RunResult): void {
  const { id, writes, outcome } = result
  if (outcome.status !== "pass" || result.case === undefined) return
  const kept = passes.get(keyOf(result)) ?? []
  if (kept.length < PASSES_KEPT && !kept.some((one) => isSame(one.writes, writes)))
    addToGroup(passes, keyOf(result), { id, writes })
}

function isSame(one: Cause | WriteDigest[] | undefined, other: typeof one): boolean {
  return JSON.stringify(one) === JSON.stringify(other)
}

async function runsOf(store: Store, evaluation: string, ids: readonly string[]): Promise<Map<string, Run>> {
  const runs = new Map<string, Run>()
  if (ids.length > 0) for await (const run of store.runs(evaluation, ids)) runs.set(run.id, run)
  return runs
}
