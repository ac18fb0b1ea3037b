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

/** Gives each failure its final cause once all runs are in, as the passing run that explains it may come later. */
export class Explainer {
  /** By case and perturbation. */
  readonly #passes = new Map<string, Pass[]>()
  readonly #failures: Failure[] = []
  readonly #leeway = new Leeway()

  /** Notes on a passing result what it wrote. Says whether the run is a failure whose cause `finish` will give. */
  add(result: RunResult, played: Played): boolean {
    const { policy } = played.state
    if (result.outcome.status === "pass") this.#addPass(result, played)
    return result.cause !== undefined && !isSettled(result.cause) && this.#failures.push({ result, policy }) > 0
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
    const failures = this.#failures.splice(0)
    const earlier = new Map<string, Pass[]>()
    if (baseline && failures.length > 0) for await (const result of everyResult(baseline)) keepPass(earlier, result)
    for (let from = 0; from < failures.length; from += LOADED_AT_ONCE) {
      const some = failures.slice(from, from + LOADED_AT_ONCE)
      const passing = new Map<string, PassingRun[]>()
      const sources = [
        { passes: this.#passes, evaluation },
        { passes: earlier, evaluation: baseline?.evaluation.id },
      ]
      for (const source of sources) await this.#loadPasses(store, some, source, source.passes === earlier, passing)
      const due = some.filter(({ result }) => passing.has(keyOf(result)) || this.#leeway.isInformed)
      const runs = await runsOf(
        store,
        evaluation,
        due.map(({ result }) => result.id),
      )
      const changed: GradedRun[] = []
      for (const { result, policy } of due) {
        const run = runs.get(result.id) as Run
        const cause = causeAmongPeers(run, result, policy, {
          passing: passing.get(keyOf(result)),
          leeway: this.#leeway,
        })
        if (isSame(cause, result.cause)) continue
        result.cause = cause
        changed.push({ run, result })
      }
      if (changed.length > 0) await store.replaceRuns(evaluation, changed)
      for (const { result } of some) yield result
    }
  }

  async #loadPasses(
    store: Store,
    failures: readonly Failure[],
    { passes, evaluation }: { passes: Map<string, Pass[]>; evaluation?: string },
    isBaseline: boolean,
    into: Map<string, PassingRun[]>,
  ): Promise<void> {
    const policies = new Map(failures.map(({ result, policy }) => [keyOf(result), policy]))
    const wanted = [...policies].flatMap(([key, policy]) =>
      (passes.get(key) ?? []).map((pass) => ({ key, policy, pass })),
    )
    if (evaluation === undefined || wanted.length === 0) return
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
      const calls: WantedCall[] | undefined =
        played && !played.state.history.missing.calls ? writesIn(played) : undefined
      if (calls) addToGroup(into, key, { ...name, calls })
      else if (pass.writes) addToGroup(into, key, { ...name, digests: pass.writes })
    }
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
