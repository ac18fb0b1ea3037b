import { count, dollars, percent, score } from "../../src/messages/figures.ts"
import type { EvaluationHeading } from "../../src/server/contract.ts"
import type { Interval } from "../../src/stats/interval.ts"
import { type Locale, locale } from "../app/language.ts"
import { common } from "./words.ts"

export { count, dollars, percent, score }

/** Stands where a figure is not known. */
export const ABSENT = "–"

export function known<Value>(value: Value | null | undefined, format: (value: Value) => string): string {
  return value === undefined || value === null ? ABSENT : format(value)
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${count(Math.round(ms / 6000) / 10)} min`
}

export function range([low, high]: Interval, format: (value: number) => string = percent): string {
  return `${format(low)} ${common.to} ${format(high)}`
}

export function signed(format: (value: number) => string): (value: number) => string {
  return (value) => {
    const size = format(Math.abs(value))
    return size === format(0) ? size : `${value < 0 ? "−" : "+"}${size}`
  }
}

export function roundPercent(share: number): string {
  return `${Number((100 * share).toFixed(1))}%`
}

export function points(share: number): string {
  return `${(100 * share).toFixed(1)} ${common.points}`
}

/** Making a formatter takes far longer than using one. */
function dateFormat(options: Intl.DateTimeFormatOptions): (time: number) => string {
  const made: Partial<Record<Locale, Intl.DateTimeFormat>> = {}
  return (time) => {
    const format = made[locale()] ?? new Intl.DateTimeFormat(locale(), options)
    made[locale()] = format
    return format.format(time)
  }
}

export const day = dateFormat({ month: "short", day: "numeric" })
export const clock = dateFormat({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" })
const fullDay = dateFormat({ year: "numeric", month: "short", day: "numeric" })

/** In the reader's time zone. The year is given when it is not this one. */
export function moment(given: number | string): string {
  const date = new Date(given)
  const time = date.getTime()
  if (Number.isNaN(time)) return String(given)
  return `${(date.getFullYear() === new Date().getFullYear() ? day : fullDay)(time)} ${clock(time)}`
}

/** A yes or no, or a level between them. */
export function answer(value: number, levels?: readonly number[]): string {
  return levels || (value > 0 && value < 1) ? score(value) : value === 1 ? common.yes : common.no
}

export function joined(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ")
}

export function runLabel(run: { id: string; case?: string; variant?: string; trial?: number }): string {
  if (run.case === undefined) return run.id
  return joined(common.case(run.case), run.variant, run.trial !== undefined && common.trial(run.trial))
}

export function evaluationLabel({ id, name, agent, createdAt }: EvaluationHeading): string {
  return joined(name, agent, moment(createdAt), id)
}
