import { count, dollars, percent, score } from "../../src/report/content/words.ts"
import type { Interval } from "../../src/stats/interval.ts"
import { language } from "../app/language.ts"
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
  return (value) => `${value < 0 ? "−" : "+"}${format(Math.abs(value))}`
}

export function roundPercent(share: number): string {
  return `${Number((100 * share).toFixed(1))}%`
}

export function points(share: number): string {
  return `${(100 * share).toFixed(1)} ${common.points}`
}

export function day(time: number): string {
  return new Date(time).toLocaleDateString(language(), { month: "short", day: "numeric" })
}

export function clock(time: number): string {
  return new Date(time).toLocaleTimeString(language(), { hour: "2-digit", minute: "2-digit", hourCycle: "h23" })
}

/** In the reader's time zone. The year is given when it is not this one. */
export function moment(time: number | string): string {
  const date = new Date(time)
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric"
  return `${date.toLocaleDateString(language(), { year, month: "short", day: "numeric" })} ${clock(date.getTime())}`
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

export function evaluationLabel({
  name,
  agent,
  createdAt,
}: {
  name: string
  agent?: string
  createdAt: string
}): string {
  return joined(name, agent, moment(createdAt))
}
