import type { Row } from "../../src/report/pages/rows.ts"
import type { View } from "../app/use-view.ts"
import { type FilterNames, wordIn } from "../ui/filter-chips.tsx"
import { causes, common, processes, verdicts } from "../ui/words.ts"
import { w } from "./words.ts"

export const FILTER_NAMES: FilterNames = {
  verdict: wordIn(verdicts),
  process: wordIn(processes),
  rule: (id) => common.broke(id),
  cause: (kind) => w.cause(wordIn(causes)(kind)),
  case: (name) => common.case(name),
  variant: String,
  unperturbed: () => w.unperturbed,
}

const fold = (text: string): string => text.normalize("NFKC").toLowerCase()

export function matcher(view: View): (row: Row) => boolean {
  const words = fold(view.text ?? "")
    .split(/\s+/)
    .filter(Boolean)
  const holdsWords = ({ id, case: name, variant, broken, why }: Row): boolean => {
    const text = fold([id, name, variant, why, ...broken].join(" "))
    return words.every((word) => text.includes(word))
  }
  return (row) =>
    (["verdict", "process", "cause", "case", "variant"] as const).every(
      (key) => !view[key] || view[key] === row[key],
    ) &&
    (!view.rule || row.broken.includes(view.rule)) &&
    (!view.unperturbed || row.variant === undefined) &&
    (words.length === 0 || holdsWords(row))
}
