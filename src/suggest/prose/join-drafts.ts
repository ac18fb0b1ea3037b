import { canonicalJson, isRecord } from "../../base/json.ts"
import type { RuleDefinition } from "../../policy/rules/index.ts"
import type { TestDefinition } from "../../policy/test-definition.ts"
import { loadDraft, testFailure } from "./check-draft.ts"
import type { KnownTool } from "./known-tools.ts"
import type { ClauseDraft } from "./read-draft.ts"

export interface Joined {
  whole: ClauseDraft & { tests: TestDefinition[] }
  /** For each draft that is in it, the ids that its rules now have. */
  ids: Map<ClauseDraft, string[]>
  /** For each that is not, why. */
  errors: Map<ClauseDraft, string>
  /** By the name of a test, the rules of other clauses that were added to what it expects. */
  alsoExpected: Map<string, string[]>
}

/**
 * Makes one policy of drafts that each pass alone. A test was written for its own clause, so whatever it does to the
 * rules of other clauses is added to what it expects. What it does to its own must not change.
 */
export function joinDrafts(drafts: readonly ClauseDraft[], tools: readonly KnownTool[]): Joined {
  const errors = new Map<ClauseDraft, string>()
  for (;;) {
    const { whole, ids, owners } = merged(drafts.filter((draft) => !errors.has(draft)))
    const loaded = loadDraft(tools, whole)
    const before = errors.size
    if (Array.isArray(loaded)) {
      const kept = [...ids.keys()]
      const culprit = kept.find((_, at) => Array.isArray(loadDraft(tools, merged(kept.slice(0, at + 1)).whole)))
      if (!culprit) throw new Error(loaded.join("\n"))
      errors.set(culprit, `It does not load beside the other clauses: ${loaded[0]}`)
      continue
    }
    const alsoExpected = new Map<string, string[]>()
    for (const [at, { name, mismatches, breaks, undecided }] of loaded.tests.entries()) {
      const [test, owner] = [whole.tests[at] as TestDefinition, owners[at] as ClauseDraft]
      const own = mismatches.find(({ rule }) => ids.get(owner)?.includes(rule))
      if (own) errors.set(owner, `It fails beside the other clauses. ${testFailure(name, own)}`)
      const others = (result: string): string[] =>
        mismatches.flatMap(({ rule, actual }) => (actual === result ? rule : []))
      const open = [...undecided, ...others("undecided")]
      whole.tests[at] = Object.assign({ name, breaks, undecided }, test, {
        breaks: [...breaks, ...others("broken")],
        undecided: open.length > 0 ? open : undefined,
      })
      if (mismatches.length > 0)
        alsoExpected.set(
          name,
          mismatches.map(({ rule }) => rule),
        )
    }
    if (errors.size === before) return { whole, ids, errors, alsoExpected }
  }
}

function merged(drafts: readonly ClauseDraft[]): Pick<Joined, "whole" | "ids"> & { owners: ClauseDraft[] } {
  const whole: Joined["whole"] = { facts: {}, rules: [], tests: [] }
  const [ids, owners] = [new Map<ClauseDraft, string[]>(), [] as ClauseDraft[]]
  const [factsByContent, rulesByContent] = [new Map<string, string>(), new Map<string, string>()]
  const [factNames, ruleIds, testNames] = [new Set<string>(), new Set<string>(), new Set<string>()]
  for (const draft of drafts) {
    const names = new Map<string, string>()
    for (const [name, fact] of Object.entries(draft.facts)) {
      const content = canonicalJson(fact)
      // What a fact that reads other facts means depends on those.
      const twin = /\b(?:facts|seen)\b/.test(content) ? undefined : factsByContent.get(content)
      const own = twin ?? fresh(factNames, name, (number) => `${name}_${number}`)
      names.set(name, own)
      factsByContent.set(content, own)
    }
    for (const [name, fact] of Object.entries(draft.facts))
      whole.facts[names.get(name) as string] = renamed(fact, names)

    const [own, known] = [new Map<string, string>(), whole.rules.length]
    for (const { id, description, message, ...written } of draft.rules) {
      const rule: Omit<RuleDefinition, "id"> = { ...renamed(written, names), judge: written.judge }
      const twin = rulesByContent.get(canonicalJson(rule))
      const name = twin ?? fresh(ruleIds, id, (number) => `${id}-${number}`)
      own.set(id, name)
      rulesByContent.set(canonicalJson(rule), name)
      if (twin === undefined) whole.rules.push({ id: name, description, ...rule, message })
    }
    ids.set(draft, [...own.values()])
    const ownIds = (listed: string | string[] = []): string[] => [
      ...new Set([listed].flat().map((id) => own.get(id) ?? id)),
    ]
    for (const test of whole.rules.length > known ? (draft.tests ?? []) : []) {
      const name = fresh(testNames, String(test.name), (number) => `${test.name} (${number})`)
      whole.tests.push({ ...test, name, breaks: ownIds(test.breaks), undecided: ownIds(test.undecided) })
      owners.push(draft)
    }
  }
  return { whole: JSON.parse(JSON.stringify(whole)), ids, owners }
}

function fresh(taken: Set<string>, wanted: string, numbered: (number: number) => string): string {
  let name = wanted
  for (let number = 2; taken.has(name); number++) name = numbered(number)
  taken.add(name)
  return name
}

/** `facts.a`, `facts["a"]` or `"a" in facts`; or else any text in quotes, which is passed over. */
const FACT_USE =
  /(?<![\w.])(?:facts|seen)\s*(?:\.\s*(\w+)|\[\s*["'](\w+)["'])|["'](\w+)["']\s+in\s+(?:facts|seen)\b(?!\s*[.[])|\br(?:"[^"]*"|'[^']*')|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/dg

function renamed<Value>(value: Value, names: ReadonlyMap<string, string>): Value {
  if (Array.isArray(value)) return value.map((one) => renamed(one, names)) as Value
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, renamed(inner, names)])) as Value
  if (typeof value !== "string") return value
  return [...value.matchAll(FACT_USE)].reduceRight((source: string, { indices }) => {
    const place = indices?.slice(1).find(Boolean)
    const name = place && names.get(source.slice(...place))
    return name ? source.slice(0, place[0]) + name + source.slice(place[1]) : source
  }, value) as Value
}
