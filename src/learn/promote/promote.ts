import { isRecord } from "../../base/json.ts"
import type { Policy } from "../../policy/policy.ts"
import { servedRunLink } from "../../report/served-runs.ts"
import type { CaseDefinition } from "../../suite/definition.ts"
import { whyUnusable } from "../cases/conversation.ts"
import type { PastRun } from "../stored-runs.ts"
import type { CaseBook, Entry } from "./case-book.ts"
import { areAlike, type Kind, kindOf, wordsOf } from "./kind.ts"
import { type CaseTerms, makeCase } from "./make-case.ts"

export interface PromoteJob extends CaseTerms {
  runs: AsyncIterable<PastRun> | Iterable<PastRun>
  /** What the person knows of the runs' outcome. */
  outcome?: "pass" | "fail"
  book: CaseBook
  policyOf(past: PastRun): Promise<Policy>
  /** A case for every run, in place of one for each kind. */
  each?: boolean
  /** Where people reach the server. */
  url?: string
}

export interface Promoted {
  id: string
  /** False where the file already had it. */
  added: boolean
  description: string
  /** The run that it was made of, and all that it stands for. */
  run: string
  runs: string[]
  replaced?: number
  notes: string[]
}

export interface Promotion {
  cases: Promoted[]
  refused: { run: string; reason: string }[]
}

interface Group {
  kind: Kind
  /** The run with the fewest steps, which makes the case that is easiest to read. */
  shortest: PastRun
  runs: string[]
}

export async function promote(job: PromoteJob): Promise<Promotion> {
  const { groups, refused } = await group(job)
  const ids = new Set(job.book.cases.map(({ id }) => String(id)))
  const entries: Entry[] = []
  const cases: Promoted[] = []
  for (const { kind, shortest, runs } of groups) {
    const { description } = kind
    const { run, evaluation } = shortest
    const known = job.book.cases.find(
      (one) =>
        one.source?.kind === kind.key &&
        (runs.includes(String(one.source.run)) || (!job.each && areAlike(kind.opening, openingOf(one)))),
    )
    if (known) {
      cases.push({ id: String(known.id), added: false, description, run: String(known.source?.run), runs, notes: [] })
      continue
    }
    const id = claim(`${kind.label}-${kind.key.slice(0, 4)}`, ids)
    const { definition, findings, notes, replaced } = makeCase(shortest, await job.policyOf(shortest), job)
    const url = evaluation || !job.url ? undefined : servedRunLink(job.url, run.id)
    const source = { run: run.id, evaluation: evaluation?.id, url, kind: kind.key, runs: runs.length }
    entries.push({
      definition: JSON.parse(JSON.stringify({ id, description, tags: ["promoted"], source, ...definition })),
      comments: [...findings, ...notes],
    })
    cases.push({ id, added: true, description, run: run.id, runs, replaced, notes })
  }
  await job.book.add(entries)
  return { cases, refused }
}

async function group({
  runs,
  policyOf,
  each,
  outcome,
}: PromoteJob): Promise<{ groups: Group[]; refused: Promotion["refused"] }> {
  const groups = new Map<string, Group[]>()
  const refused: Promotion["refused"] = []
  for await (const stored of runs) {
    const past = outcome ? withOutcome(stored, outcome) : stored
    const { id, steps } = past.run
    const reason = whyUnusable(past.run)
    if (reason) {
      refused.push({ run: id, reason })
      continue
    }
    const kind = kindOf(past, await policyOf(past))
    const key = each ? `${kind.key} ${id}` : kind.key
    const alike = groups.get(key) ?? []
    const known = alike.find((one) => areAlike(one.kind.opening, kind.opening)) ?? { kind, shortest: past, runs: [] }
    if (steps.length < known.shortest.run.steps.length) known.shortest = past
    if (known.runs.push(id) === 1) groups.set(key, [...alike, known])
  }
  return { groups: [...groups.values()].flat().sort((a, b) => b.runs.length - a.runs.length), refused }
}

function withOutcome(past: PastRun, status: "pass" | "fail"): PastRun {
  const { outcome, judgements } = past.grade
  const grade =
    status === "pass"
      ? { outcome: { status }, judgements: [] }
      : { outcome: { status, goals: outcome.goals }, judgements }
  return { ...past, grade: { ...past.grade, ...grade, cause: undefined } }
}

function openingOf({ turns: [first] = [] }: Partial<CaseDefinition>): Set<string> {
  return wordsOf(String(isRecord(first) ? first.say : first))
}

/** The name, with a number after it if it is taken. */
export function claim(name: string, taken: Set<string>): string {
  let id = name
  for (let number = 2; taken.has(id); number++) id = `${name}-${number}`
  taken.add(id)
  return id
}
