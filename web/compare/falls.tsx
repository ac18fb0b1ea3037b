import type { ReactNode } from "react"
import type { Comparison } from "../../src/server/contract.ts"
import type { PairedTest } from "../../src/stats/paired-test.ts"
import { Card } from "../ui/card.tsx"
import { dollars, duration, known, percent } from "../ui/format.ts"
import { Table } from "../ui/table.tsx"
import { Badge } from "../ui/verdict.tsx"
import { figures, findings, kinds, w } from "./words.ts"

type Shift = Pick<PairedTest, "before" | "after">

const shift = (figure: Shift | undefined, format: (value: number) => string = percent): string =>
  known(figure, ({ before, after }) => `${format(before)} → ${format(after)}`)

export function Falls({ groups = [] }: Pick<Comparison, "groups">): ReactNode {
  if (groups.length === 0) return null
  const rows = groups.map(({ tag, rule, rate, finding, ...figure }) => ({
    key: JSON.stringify([tag, rule, rate]),
    cells: [
      tag !== undefined ? w.ofTag(tag) : rule !== undefined ? w.ofRule(rule) : w.allCases,
      figures[rate],
      shift(figure),
      <Badge key="finding" tone={finding === "worse" ? "bad" : "warn"}>
        {finding === "worse" ? findings.worse : kinds.suspect}
      </Badge>,
    ],
  }))
  return (
    <Card title={w.falls}>
      <Table label={w.falls} texts={[w.group, w.figure]} numbers={[w.change, ""]} rows={rows} />
    </Card>
  )
}

const FORMATS = { passRate: percent, cleanPassRate: percent, cost: dollars, duration }

export function ByTag({ tags }: Pick<Comparison, "tags">): ReactNode {
  const columns = (Object.keys(FORMATS) as (keyof typeof FORMATS)[]).filter((name) => tags.some((tag) => tag[name]))
  if (columns.length === 0) return null
  const fall = ({ cleanPassRate, passRate }: (typeof tags)[number]): number =>
    (cleanPassRate ?? passRate)?.difference ?? 0
  const rows = tags
    .toSorted((one, other) => fall(one) - fall(other))
    .map((one) => ({ key: one.tag, cells: [one.tag, ...columns.map((name) => shift(one[name], FORMATS[name]))] }))
  return (
    <Card title={w.byTag}>
      <Table label={w.byTag} texts={[w.tag]} numbers={columns.map((name) => figures[name])} rows={rows} />
    </Card>
  )
}
