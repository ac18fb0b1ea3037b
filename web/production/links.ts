import { HOUR } from "../../src/base/duration.ts"
import { hasCode } from "../../src/messages/message.ts"
import type { Incident } from "../../src/server/contract.ts"
import { paths, type RunFilters } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"

export type RunsOf = (filters?: RunFilters) => string

const iso = (time: number): string => new Date(time).toISOString()

export const between = (from: number, to?: number): RunFilters => ({
  from: iso(from),
  to: to === undefined ? undefined : iso(to),
})

/** The list of the runs that a figure counts: those of its period and of the chosen service. */
export function useRunsOf({ from, to }: { from: number; to: number }): RunsOf {
  const { service } = useView().view
  return (filters) => paths.runs({ service, ...between(from, to), ...filters })
}

/** The attributes by which runs can be both compared and listed. */
export const LISTED_BY = ["version", "agent", "service"] as const

export function groupFilter(by: string, value: string): RunFilters | undefined {
  return LISTED_BY.some((name) => name === by) ? { [by]: value } : undefined
}

/** From the start of the hours that opened it. Nothing where the list has no filter for its subject. */
export function incidentFilter(incident: Incident): RunFilters | undefined {
  const { signal, subject, openedAt, endedAt, values, titleDetails: title } = incident
  const hours = values?.hours
  const time = typeof hours === "number" ? between((Math.floor(openedAt / HOUR) - hours) * HOUR, endedAt) : {}
  switch (signal) {
    case "rule_violations":
      return { rule: subject, ...time }
    case "failure_mode":
      return { mode: subject, ...time }
    case "lucky_passes":
      return { verdict: "lucky_pass", ...time }
    case "tool_failures":
    case "result_shape":
      return { q: subject, ...time }
    case "silent_telemetry":
      return { service: subject }
    case "silent_judge": {
      const fault = hasCode(incident, "no_run_judged") ? incident.values.fault : undefined
      const isSkipped = hasCode(fault, "judging_budget_spent") || hasCode(fault, "judging_text_unrecorded")
      return { judging: isSkipped ? "missed" : fault ? "failed" : "queued" }
    }
    case "stuck_group":
      return hasCode(title, "group_fell_to_zero") || hasCode(title, "group_stays_at_zero")
        ? groupFilter(title.values.by, title.values.group)
        : undefined
    case "half_right":
      return undefined
  }
}
