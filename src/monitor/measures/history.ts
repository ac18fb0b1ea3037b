import { HOUR } from "../../base/duration.ts"
import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import type { Counted } from "../../stats/rise.ts"
import type { JudgeSeries, MeasuredMode, Measures, Period, RunMeasures } from "../../store/runs/measures.ts"

export type Family =
  "verdicts" | "judging" | "lucky" | "rules" | "tools" | "fields" | "scores" | "halfRight" | "groups" | "modes"

const NONE: Counted = { hits: 0, runs: 0 }

/** Counts over some runs. In `scores` and `groups`, the hits are the sum of the scores. In `modes`, "" counts all. */
export class RunCounts {
  readonly #families = new Map<Family, Map<string, Counted>>()
  readonly #arrivals = new Map<string, number>()
  readonly #series = new Map<string, JudgeSeries>()
  readonly #modes = new Map<string, MeasuredMode>()
  readonly #parts: readonly RunCounts[]

  /** A family of the `parts` is summed only once it is asked for. */
  constructor(parts: readonly RunCounts[] = []) {
    this.#parts = parts
  }

  /** By service, when its telemetry last arrived. */
  get arrivals(): Map<string, number> {
    const latest = new Map<string, number>()
    for (const part of [this, ...this.#parts])
      for (const [service, time] of part.#arrivals) latest.set(service, Math.max(time, latest.get(service) ?? 0))
    return latest
  }

  nameOf(series: string): Message {
    return seriesName(series, [this, ...this.#parts].map((part) => part.#series.get(series)).find(Boolean))
  }

  modeOf(id: string): MeasuredMode | undefined {
    return [this, ...this.#parts].map((part) => part.#modes.get(id)).find(Boolean)
  }

  of(family: Family): Map<string, Counted> {
    let counts = this.#families.get(family)
    if (counts) return counts
    counts = new Map()
    for (const part of this.#parts) for (const [key, { hits, runs }] of part.of(family)) addTo(counts, key, hits, runs)
    this.#families.set(family, counts)
    return counts
  }

  at(family: Family, key: string): Counted {
    return this.of(family).get(key) ?? NONE
  }

  /** `attributes` are those whose groups are followed. */
  add(run: Measures, attributes: readonly string[]): void {
    const { verdict, groups, mode } = run
    this.#count("judging", run.judging, 0)
    this.#count("verdicts", verdict ?? "unscored", 0)
    // A pass with no rule to break could not have been lucky.
    if (verdict && verdict !== "pass" && verdict !== "failure")
      this.#count("lucky", "", Number(verdict === "lucky_pass"))
    for (const [rule, broke] of Object.entries(run.rules)) this.#count("rules", rule, Number(broke))
    for (const [tool, failed] of Object.entries(run.tools)) this.#count("tools", tool, Number(failed))
    for (const [tool, fields] of Object.entries(run.fields))
      for (const field of ["", ...fields]) this.#count("fields", countKey(tool, field), 0)
    for (const [series, score] of Object.entries(run.scores)) {
      this.#count("scores", series, score)
      this.#count("halfRight", series, Number(isHalfRight(score)))
      for (const by of attributes)
        if (Object.hasOwn(groups, by)) this.#count("groups", countKey(by, groups[by] as string, series), score)
    }
    if (mode !== undefined) this.#count("modes", "", 0)
    if (mode) {
      this.#count("modes", mode.id, 0)
      this.#modes.set(mode.id, mode)
    }
    for (const [id, series] of Object.entries(run.series ?? {})) this.#series.set(id, series)
    const { service = "" } = groups
    this.#arrivals.set(service, Math.max(run.receivedAt, this.#arrivals.get(service) ?? 0))
  }

  #count(family: Family, key: string, hits: number): void {
    addTo(this.of(family), key, hits, 1)
  }
}

function addTo(counts: Map<string, Counted>, key: string, hits: number, runs: number): void {
  const had = counts.get(key)
  if (!had) counts.set(key, { hits, runs })
  else {
    had.hits += hits
    had.runs += runs
  }
}

export function seriesName(id: string, series: JudgeSeries | undefined): Message {
  if (series) return message("judge_series", series)
  return id === "outcome" ? message("outcome_series") : message("text", { text: id })
}

export function isHalfRight(score: number | undefined): boolean {
  return score !== undefined && score > 0 && score < 1
}

export function countKey(...parts: string[]): string {
  return JSON.stringify(parts)
}

export function partsOf(key: string): [string, string, string] {
  return JSON.parse(key)
}

export const DAY_HOURS = 24
export const WEEK_HOURS = 7 * DAY_HOURS
export const HISTORY_HOURS = 2 * WEEK_HOURS

/** The time that `past(hours)` counts. */
export function lastHours(hours: number, now: number): Period {
  const current = Math.floor(now / HOUR)
  return { from: (current - hours) * HOUR, to: (current + 2) * HOUR }
}

/** The last two weeks, hour by hour. Only the hours that have changed are read again. */
export class HourlyCounts {
  readonly #measures: RunMeasures
  readonly #attributes: readonly string[]
  #hours = new Map<number, { stamp: string; counts: RunCounts }>()

  constructor(measures: RunMeasures, attributes: readonly string[]) {
    this.#measures = measures
    this.#attributes = attributes
  }

  async at(now: number): Promise<Past> {
    const current = Math.floor(now / HOUR)
    const { from, to } = lastHours(HISTORY_HOURS, now)
    const hours = new Map<number, { stamp: string; counts: RunCounts }>()
    for (const [hour, stamp] of await this.#measures.stamps(from, to)) {
      const known = this.#hours.get(hour)
      hours.set(hour, known?.stamp === stamp ? known : { stamp, counts: await this.#read(hour) })
    }
    this.#hours = hours
    return pastOf((hour) => hours.get(hour)?.counts, current)
  }

  async #read(hour: number): Promise<RunCounts> {
    const counts = new RunCounts()
    for await (const page of this.#measures.within({ from: hour * HOUR, to: (hour + 1) * HOUR }))
      for (const run of page) counts.add(run, this.#attributes)
    return counts
  }
}

/** The runs that started from `from` whole hours ago up to `to`. A `to` of 0 takes in the hour that is under way. */
export type Past = (from: number, to?: number) => RunCounts

function pastOf(countsOf: (hour: number) => RunCounts | undefined, current: number): Past {
  const merged = new Map<string, RunCounts>()
  return (from, to = 0) => {
    const known = merged.get(`${from} ${to}`)
    if (known) return known
    const parts: RunCounts[] = []
    // The next hour too, as the sender's clock may be ahead.
    for (let hour = current - from; hour < current - to + (to === 0 ? 2 : 0); hour++) {
      const one = countsOf(hour)
      if (one) parts.push(one)
    }
    const all = new RunCounts(parts)
    merged.set(`${from} ${to}`, all)
    return all
  }
}
