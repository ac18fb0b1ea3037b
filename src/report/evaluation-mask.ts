import type { Conclusion, Evaluation, Mode, ModeChange, SignSummary } from "../grade/evaluation.ts"
import { isCode } from "../messages/message.ts"
import { leavesOf } from "../messages/values.ts"
import { type Found, foundIn, isLong, Secrets } from "../redaction/secrets.ts"
import type { Cause, RunResult } from "../run/grade.ts"
import { HIDDEN, rankedName } from "../run/masked-name.ts"
import type { Run } from "../run/run.ts"
import type { GradedRun } from "../store/runs/graded-run.ts"
import { everyResult, type Report } from "./report.ts"

/** What one run gave away is also sought in the others, but each such secret is sought in every text. */
const RUNS_POOLED = 200
const MOST_POOLED = 100
const READ_AT_ONCE = 100
const NOTHING: Found = { credentials: [], guarded: [] }

type Source = Pick<Report, "results" | "runs">
/** From the stored name to the one that is shown, for those that hold a secret. */
type Names = Record<"id" | "case", Map<string, string>>

/**
 * Masks what is shown of one evaluation. A grade does not say which of the values that it quotes are secrets, so its
 * run is read. That is left until a grade is shown, as most runs of a large evaluation never are.
 */
export class EvaluationMask {
  /** The other evaluations of the same report. They may have had other policies, and so know other secrets. */
  others: EvaluationMask[] = []
  /** For a baseline, the evaluation that it is compared with, whose runs often have the same ids. */
  candidate?: EvaluationMask
  /** The mask of the evaluation from which a cause took its passing run. */
  baselineOf?: (evaluation: string) => EvaluationMask | undefined
  readonly #source: Source
  readonly #found = new Map<string, Found>()
  #pool?: Promise<{ found: Found; secrets: Secrets }>
  #names?: Promise<Names>

  constructor(source: Source) {
    this.#source = source
  }

  /** All that must be masked in what is said of these runs. */
  secretsOf(...ids: string[]): Promise<Secrets> {
    return this.#secrets(ids)
  }

  /** A cause may quote the passing run that it was compared with. */
  async #secrets(ids: string[], { passingRun }: Pick<Cause, "passingRun"> = {}): Promise<Secrets> {
    this.#pool ??= this.#readPool().catch((error) => {
      this.#pool = undefined // The server keeps a mask for longer than a fault of the store may last.
      throw error
    })
    const pool = await this.#pool
    const own = [...(await this.#read(ids)), ...(this.candidate ? await this.candidate.#read(ids) : [])]
    const other = passingRun && this.#maskOfRun(passingRun)
    if (passingRun && other) own.push(...(await other.#read([passingRun.id])))
    return own.length === 0 ? pool.secrets : new Secrets(...own, pool.found)
  }

  #maskOfRun({ evaluation }: NonNullable<Cause["passingRun"]>): EvaluationMask | undefined {
    return evaluation === undefined ? this : this.baselineOf?.(evaluation)
  }

  /** The passing run gets the name under which its own evaluation shows it. */
  async #cause(stored: Cause, masked: Cause): Promise<Cause> {
    const { passingRun } = stored
    const mask = passingRun && this.#maskOfRun(passingRun)
    if (!passingRun || !mask) return masked
    return { ...masked, passingRun: { ...passingRun, id: await mask.#shownId(passingRun.id) } }
  }

  async #shownId(id: string): Promise<string> {
    return (await this.#namesOf({ id }, await this.secretsOf(id))).id
  }

  async #shownIds(ids: readonly string[]): Promise<string[]> {
    const shown: string[] = []
    for (const id of ids) shown.push(await this.#shownId(id))
    return shown
  }

  async result(stored: RunResult): Promise<RunResult> {
    const secrets = await this.#secrets([stored.id], stored.cause)
    // The key is a hash of the case, against which a password could be tried.
    const result = this.#found.get(stored.id) === NOTHING ? stored : { ...stored, key: undefined }
    const masked = secrets.mask(result)
    if (masked === result) return result
    const cause = stored.cause && masked.cause && (await this.#cause(stored.cause, masked.cause))
    return { ...masked, ...(await this.#namesOf(stored, secrets)), ...(cause && { cause }) }
  }

  async *results(...filter: Parameters<Source["results"]>): AsyncGenerator<RunResult> {
    for await (const batch of this.#batches(...filter)) for (const result of batch) yield await this.result(result)
  }

  async run({ secrets: _, ...run }: Run): Promise<Run> {
    const secrets = await this.secretsOf(run.id)
    // The run has just been searched.
    if (secrets.isEmpty) return run
    return { ...secrets.mask(run), ...(await this.#namesOf(run, secrets)) }
  }

  async shown(stored: GradedRun): Promise<GradedRun> {
    return { ...stored, run: await this.run(stored.run), result: await this.result(stored.result) }
  }

  /** `run` is one of the case's runs. */
  async caseNames(cases: readonly { name: string; run: string }[]): Promise<string[]> {
    await this.#read(cases.map(({ run }) => run))
    const names: string[] = []
    for (const { name, run } of cases)
      names.push((await this.#namesOf({ id: run, case: name }, await this.secretsOf(run))).case ?? name)
    return names
  }

  /** The id under which the run with this shown id is stored. */
  async storedId(shown: string): Promise<string> {
    if (!shown.includes(HIDDEN)) return shown
    return [...(await this.#allNames()).id].find(([, one]) => one === shown)?.[0] ?? shown
  }

  async evaluation<Whole extends Evaluation>(whole: Whole, baseline?: EvaluationMask): Promise<Whole> {
    const { conclusion, ...heading } = whole
    const masked = (await this.secretsOf()).mask(heading)
    return { ...masked, conclusion: conclusion && (await this.#conclusion(conclusion, baseline)) } as Whole
  }

  async #conclusion(conclusion: Conclusion, baseline?: EvaluationMask): Promise<Conclusion> {
    const { summary, comparison } = conclusion
    const entries = [...(summary.fragile ?? []), ...(comparison?.changes ?? [])]
    const cases = [...entries.map((entry) => entry.case), ...(summary.modes ?? []).flatMap((mode) => mode.cases)]
    const own = await this.#runsBehind(conclusion, new Set(cases))
    const removed = new Set(comparison?.changes.flatMap((one) => (one.kind === "removed" ? one.case : [])))
    const earlier = baseline && removed.size > 0 ? await baseline.#runsBehind(conclusion, removed) : undefined

    const maskAll = async <Entry extends { case: string; run?: string }>(some: Entry[]): Promise<Entry[]> => {
      const masked: Entry[] = []
      for (const entry of some) {
        const [mask, { ofCase }] =
          baseline && earlier && !own.ofCase.has(entry.case) ? [baseline, earlier] : [this, own]
        const ids = [entry.run ?? [], ofCase.get(entry.case) ?? []].flat()
        const secrets = await mask.#secrets(ids, own.causes.get(entry.run ?? ""))
        const names = await mask.#namesOf({ id: entry.run ?? "", case: entry.case }, secrets)
        masked.push({ ...secrets.mask(entry), case: names.case, ...(entry.run !== undefined && { run: names.id }) })
      }
      return masked
    }
    const secrets = new Secrets(
      ...(await this.#read(own.named)),
      ...(baseline && earlier ? await baseline.#read(earlier.named) : []),
      (await this.#pool)?.found ?? NOTHING,
    )
    const rest = secrets.mask({
      ...conclusion,
      summary: { ...summary, fragile: undefined, modes: undefined, signs: undefined },
      comparison: comparison && { ...comparison, changes: [], modes: undefined },
    })
    return {
      ...rest,
      summary: {
        ...rest.summary,
        fragile: summary.fragile && (await maskAll(summary.fragile)),
        modes: summary.modes && (await this.#modes(summary.modes, own.ofCase)),
        signs: summary.signs && (await this.#signs(summary.signs)),
      },
      comparison: rest.comparison && {
        ...rest.comparison,
        changes: await maskAll(comparison?.changes ?? []),
        modes: comparison?.modes && (await this.#modeChanges(comparison.modes, baseline)),
      },
    }
  }

  /** `ofCase` has a run of each of their cases. */
  async #modes(modes: readonly Mode[], ofCase: ReadonlyMap<string, string>): Promise<Mode[]> {
    await this.#read(modes.flatMap(({ examples }) => examples))
    const shown: Mode[] = []
    for (const mode of modes) {
      const masked = (await this.#secrets(mode.examples, mode.cause)).mask(mode)
      const examples = await this.#shownIds(mode.examples)
      const cases = await this.caseNames(mode.cases.map((name) => ({ name, run: ofCase.get(name) ?? "" })))
      shown.push({ ...masked, cases, examples, cause: await this.#cause(mode.cause, masked.cause) })
    }
    return shown
  }

  async #signs(signs: readonly SignSummary[]): Promise<SignSummary[]> {
    const shown: SignSummary[] = []
    for (const sign of signs) shown.push({ ...sign, examples: await this.#shownIds(sign.examples) })
    return shown
  }

  async #modeChanges(changes: readonly ModeChange[], baseline?: EvaluationMask): Promise<ModeChange[]> {
    const shown: ModeChange[] = []
    for (const change of changes) {
      const mask = change.change === "gone" && baseline ? baseline : this
      shown.push({ ...(await mask.secretsOf(change.run)).mask(change), run: await mask.#shownId(change.run) })
    }
    return shown
  }

  /** A run of each of `cases`, and a run for each tag, perturbation, case or id that the conclusion names elsewhere. `causes` has the passing runs that theirs were compared with. */
  async #runsBehind(
    { summary, warningDetails, gate }: Conclusion,
    cases: ReadonlySet<string>,
  ): Promise<{ ofCase: Map<string, string>; named: string[]; causes: Map<string, Pick<Cause, "passingRun">> }> {
    const [ofCase, named] = [new Map<string, string>(), new Map<string, string>()]
    const causes = new Map<string, Pick<Cause, "passingRun">>()
    const values = [...warningDetails, ...gate.reasonDetails].flatMap((one) => leavesOf(one))
    const said = new Set(values.filter((value) => typeof value === "string"))
    // A name may also be quoted within a value, such as the arguments of a call.
    const quoting = [...said].filter((value) => value.includes('"')).join("\n")
    // A warning that release 0.1.0 stored has no values, so it may hold any name that has a secret in it.
    const secret = warningDetails.some(({ code }) => !isCode(code)) ? await this.#allNames() : undefined
    const maySay = (name: string): boolean =>
      said.has(name) ||
      quoting.includes(JSON.stringify(name)) ||
      Boolean(secret?.id.has(name) || secret?.case.has(name))
    const mayName = secret || said.size > 0 || summary.tags || summary.variants || cases.size > 0
    for await (const { id, case: name = id, tags = [], variant, cause } of mayName ? everyResult(this.#source) : []) {
      if (cases.has(name) && !ofCase.has(name)) ofCase.set(name, id)
      if (cases.has(name) && cause?.passingRun) causes.set(id, { passingRun: cause.passingRun })
      const quoted = [id, name].filter(maySay)
      for (const one of [...quoted, ...tags, variant]) if (one !== undefined && !named.has(one)) named.set(one, id)
    }
    await this.#read([...ofCase.values()])
    return { ofCase, causes, named: [...new Set(named.values())] }
  }

  async #namesOf(run: Pick<Run, "id" | "case">, secrets: Secrets): Promise<Pick<Run, "id" | "case">> {
    const { id, case: name } = run
    const hasSecret = [id, name].some((one) => one !== undefined && secrets.name(one) !== one)
    const names = await (hasSecret ? this.#allNames() : this.#names)
    return {
      id: names?.id.get(id) ?? secrets.name(id),
      case: name && (names?.case.get(name) ?? names?.id.get(name) ?? secrets.name(name)),
    }
  }

  /** Every run is read, so that no two names are shown alike. Few evaluations have a name that needs it. */
  #allNames(): Promise<Names> {
    this.#names ??= (async () => {
      const names: Names = { id: new Map(), case: new Map() }
      for (const retests of [false, true])
        for await (const batch of this.#batches({ retests })) {
          for (const result of batch) {
            const secrets = await this.secretsOf(result.id)
            for (const kind of ["id", "case"] as const) {
              const name = result[kind]
              if (name !== undefined && secrets.name(name) !== name) names[kind].set(name, secrets.name(name))
            }
          }
        }
      return { id: ranked(names.id), case: ranked(names.case) }
    })().catch((error) => {
      this.#names = undefined
      throw error
    })
    return this.#names
  }

  async #readPool(): Promise<{ found: Found; secrets: Secrets }> {
    const all: Found[] = []
    for (const mask of [this, ...this.others]) {
      const ids: string[] = []
      for await (const { id } of mask.#source.results()) if (ids.push(id) === RUNS_POOLED) break
      all.push(...(await mask.#read(ids)))
    }
    const some = (secrets: string[]): string[] => [...new Set(secrets)].slice(0, MOST_POOLED)
    const found = {
      credentials: some(all.flatMap(({ credentials }) => credentials.filter(isLong))),
      guarded: some(all.flatMap(({ guarded }) => guarded)),
    }
    return { found, secrets: new Secrets(found) }
  }

  /** The runs of each batch have been read. */
  async *#batches(...filter: Parameters<Source["results"]>): AsyncGenerator<RunResult[]> {
    let batch: RunResult[] = []
    const read = async (): Promise<RunResult[]> => {
      const ids = batch.map(({ id }) => id)
      for (const mask of [this, this.candidate]) if (mask) await mask.#read(ids)
      return batch
    }
    for await (const result of this.#source.results(...filter)) {
      if (batch.push(result) < READ_AT_ONCE) continue
      yield await read()
      batch = []
    }
    yield await read()
  }

  /** What those of these runs hold that hold anything. */
  async #read(ids: readonly string[]): Promise<Found[]> {
    const unread = ids.filter((id) => !this.#found.has(id))
    if (unread.length > 0) {
      const found = new Map<string, Found>()
      for await (const run of this.#source.runs?.(unread) ?? []) {
        const one = foundIn(run)
        if (one.credentials.length + one.guarded.length > 0) found.set(run.id, one)
      }
      for (const id of unread) this.#found.set(id, found.get(id) ?? NOTHING)
    }
    return ids.map((id) => this.#found.get(id) ?? NOTHING).filter((found) => found !== NOTHING)
  }
}

function ranked(names: ReadonlyMap<string, string>): Map<string, string> {
  const counts = new Map<string, number>()
  const sorted = [...names].sort(([one], [other]) => (one < other ? -1 : 1))
  return new Map(
    sorted.map(([name, masked]) => {
      const rank = counts.get(masked) ?? 0
      counts.set(masked, rank + 1)
      return [name, rankedName(masked, rank)]
    }),
  )
}
