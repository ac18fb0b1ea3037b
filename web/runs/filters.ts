import { RUN_FILTERS } from "../app/paths.ts"
import type { View } from "../app/use-view.ts"
import { wordIn } from "../ui/filter-chips.tsx"
import { moment } from "../ui/format.ts"
import { common, outcomes, processes, signs, verdicts } from "../ui/words.ts"
import { feedbacks, guardActs, judgings, w } from "./words.ts"

export type FilterName = (typeof RUN_FILTERS)[number]
export type Filters = Partial<Record<FilterName, string>>

const OF_EVALUATIONS: readonly FilterName[] = ["outcome", "case", "variant", "unperturbed"]

/** The filters that are on. Released links name the search `text`. */
export function filtersIn(view: View, evaluation: string | undefined): Filters {
  const given: View = { ...view, q: view.q ?? view.text }
  const known = RUN_FILTERS.filter((name) => evaluation !== undefined || !OF_EVALUATIONS.includes(name))
  return Object.fromEntries(known.flatMap((name) => (given[name]?.trim() ? [[name, given[name]]] : [])))
}

export const NO_FILTERS: View = Object.fromEntries([...RUN_FILTERS, "text"].map((name) => [name, undefined]))

/** What was pasted often comes with a space at one end. */
export function trimmed(filters: Filters): Filters {
  return { ...filters, q: filters.q?.trim(), id: filters.id?.trim(), user: filters.user?.trim() }
}

const labelled =
  (name: "id" | "user" | "service" | "agent" | "version" | "conversation") =>
  (value: string): string =>
    w.named(w[name], value)

const time = (given: string): string => moment(/^\d+$/.test(given) ? Number(given) : given)

/** How each filter is said. Beside `guard`, a rule is the one behind the stop, and need not be broken. */
export function filterNames(
  { guard }: Filters,
  modes: ReadonlyMap<string, string>,
): Record<FilterName, (value: string) => string> {
  return {
    q: (text) => w.holding(text),
    id: labelled("id"),
    verdict: wordIn(verdicts),
    rule: (id) => (guard ? w.named(w.rule, id) : common.broke(id)),
    mode: (id) => modes.get(id) ?? common.mode(id),
    sign: wordIn(signs),
    user: labelled("user"),
    feedback: wordIn(feedbacks),
    judging: wordIn(judgings),
    guard: wordIn(guardActs),
    outcome: wordIn(outcomes),
    process: wordIn(processes),
    case: (name) => common.case(name),
    variant: String,
    unperturbed: () => w.unperturbed,
    service: labelled("service"),
    agent: labelled("agent"),
    version: labelled("version"),
    conversation: labelled("conversation"),
    from: (given) => w.named(w.from, time(given)),
    to: (given) => w.named(w.to, time(given)),
  }
}
