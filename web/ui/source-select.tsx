import type { ReactNode } from "react"
import type { EvaluationHeading } from "../../src/report/pages/documents.ts"
import { Select } from "./controls.tsx"
import { evaluationLabel } from "./format.ts"
import { common } from "./words.ts"

/** Stands in an address for the runs that the server received. No evaluation has this id. */
export const PRODUCTION = "production"

export function evaluationOf(source: string): string | undefined {
  return source === PRODUCTION ? undefined : source
}

export function evaluationOptions(evaluations: readonly EvaluationHeading[]): [string, string][] {
  return evaluations.map((one) => [one.id, evaluationLabel(one)])
}

export function SourceSelect(props: {
  source: string
  evaluations: readonly EvaluationHeading[]
  onChange(source: string): void
}): ReactNode {
  const options = [[PRODUCTION, common.production] as const, ...evaluationOptions(props.evaluations)]
  return <Select label={common.source} value={props.source} options={options} onChange={props.onChange} />
}
