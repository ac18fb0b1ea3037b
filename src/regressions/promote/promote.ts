import { InputError } from "../../base/errors.ts"
import { isRecord } from "../../base/json.ts"
import type { Message, Worded } from "../../base/message.ts"
import { shownId } from "../../evaluation/stored-runs.ts"
import { BLANK_CHECK } from "../../grade/goals/definition.ts"
import { errorMessage } from "../../messages/errors.ts"
import { message, text, worded } from "../../messages/message.ts"
import { textsIn } from "../../policy/functions/leaks.ts"
import { states } from "../../policy/functions/states.ts"
import type { Policy } from "../../policy/policy.ts"
import { servedRunLink } from "../../report/served-runs.ts"
import type { Run } from "../../run/run.ts"
import type { GradedRun } from "../../store/runs/graded-run.ts"
import type { Store } from "../../store/store.ts"
import type { CaseDefinition } from "../../suite/definition.ts"
import { areAlike, wordSet } from "../../suite/playback/similar-call.ts"
import { sameActions } from "../cases/action-goals.ts"
import { whyUnusable } from "../cases/draft-case.ts"
import { wasRejected } from "../cases/expectations.ts"
import { Fakes } from "../personal/fakes.ts"
import { EMAIL } from "../personal/find-details.ts"
import { type CaseBook, type CaseEntry, claim } from "./case-book.ts"
import { type RunKind, runKind } from "./kind.ts"
import { type CaseOptions, makeCase } from "./make-case.ts"
import { withPassingWrites } from "./right-run.ts"

export interface PromoteJob extends CaseOptions {
  runs: AsyncIterable<GradedRun> | Iterable<GradedRun>
  /** What the person knows of the runs' outcome. */
  outcome?: "pass" | "fail"
  book: CaseBook
  /** Holds the passing runs that explain failures. */
  store: Pick<Store, "runs">
  policyOf(past: GradedRun): Promise<Policy>
  /** A case for every run, in place of one for each kind. */
  each?: boolean
  /** Where people reach the server. */
  url?: string
}

interface Promoted {
  id: string
  /** False where the file already had it. */
  added: boolean
  description: string
  descriptionDetails: Message
  /** The run that it was made of, and all that it stands for. */
  run: string
  runs: string[]
  replaced?: number
  /** What was written in words, for a person to check for details that were not found. */
  freeText?: string[]
  /** It has a goal that someone must fill in. */
  unfinished?: true
  notes: string[]
  /** The same notes, each with its code and values. */
  noteDetails: Worded[]
}

export interface Promotion {
  cases: Promoted[]
  refused: ({ run: string; reason: string } & Message)[]
}

interface Group {
  kind: RunKind
  /** The run with the fewest steps, which makes the case that is easiest to read. */
  shortest: GradedRun
  runs: string[]
}

export async function promote(job: PromoteJob): Promise<Promotion> {
  const refused: Promotion["refused"] = []
  const ids = new Set(job.book.cases.map(({ id }) => String(id)))
  const entries: CaseEntry[] = []
  const cases: Promoted[] = []
  for (const { kind, shortest, runs } of await group(job, refused)) {
    const { description, descriptionDetails } = kind
    const { run, evaluation } = shortest
    const policy = await job.policyOf(shortest)
    const runId = idInCase(run)
    const known = job.book.cases.find(
      (one) =>
        one.source?.kind === kind.key &&
        ([runId, ...runs].includes(String(one.source.run)) || (!job.each && areAlike(kind.opening, openingOf(one)))),
    )
    if (known) {
      cases.push({
        id: String(known.id),
        added: false,
        description,
        descriptionDetails,
        run: String(known.source?.run),
        runs,
        unfinished: isUnfinished(known),
        ...notesOf(outdatedCases(job.book, shortest)),
      })
      continue
    }
    const made = await makeCase(await withPassingWrites(shortest, policy, job.store), policy, job).catch((error) => {
      if (!(error instanceof InputError)) throw error
      refused.push({ run: shownId(run), reason: error.message, ...errorMessage(error) })
    })
    if (!made) continue
    const { definition, findings, notes, replaced } = made
    const id = claim(`${kind.label}-${kind.key.slice(0, 4)}`, ids)
    const url = evaluation || !job.url || runId !== run.id ? undefined : servedRunLink(job.url, run.id)
    const source = { run: runId, evaluation: evaluation?.id, url, kind: kind.key, runs: runs.length }
    entries.push({
      definition: JSON.parse(JSON.stringify({ id, description, tags: ["promoted"], source, ...definition })),
      comments: [...findings, ...notes.map(text)],
    })
    cases.push({
      id,
      added: true,
      description,
      descriptionDetails,
      run: shownId(run),
      runs,
      replaced,
      freeText: [...freeTextIn(definition), ...findings],
      unfinished: isUnfinished(definition),
      ...notesOf([...notes, ...outdatedCases(job.book, shortest)]),
    })
  }
  await job.book.add(entries)
  return { cases, refused }
}

function notesOf(notes: readonly Message[]): Pick<Promoted, "notes" | "noteDetails"> {
  return { notes: notes.map(text), noteDetails: notes.map(worded) }
}

function isUnfinished({ goals }: Partial<CaseDefinition>): true | undefined {
  return (Array.isArray(goals) && goals.some((goal) => goal?.check === BLANK_CHECK)) || undefined
}

/** A run may be promoted first and rejected later, and the file is never rewritten. */
function outdatedCases({ cases }: CaseBook, { run, result, evaluation }: GradedRun): Message[] {
  if (!wasRejected(run, result)) return []
  const calls = run.steps.filter((step) => step.kind === "tool")
  const asked = new Set(sameActions(calls, run).map(({ id }) => id))
  return cases
    .filter(({ source }) => String(source?.run) === idInCase(run) && source?.evaluation === evaluation?.id)
    .filter(({ goals }) => Array.isArray(goals) && goals.some((goal) => asked.has(goal?.id)))
    .map(({ id }) => message("case_outdated", { name: String(id) }))
}

/** The largest group comes first. A run of which no case can be made is added to `refused`. */
async function group({ runs, policyOf, each, outcome }: PromoteJob, refused: Promotion["refused"]): Promise<Group[]> {
  const groups = new Map<string, Group[]>()
  for await (const stored of runs) {
    const past = outcome ? withOutcome(stored, outcome) : stored
    const [id, { steps }] = [shownId(past.run), past.run]
    const reason = whyUnusable(past.run)
    if (reason) {
      refused.push({ run: id, reason: text(reason), ...reason })
      continue
    }
    const kind = runKind(past, await policyOf(past))
    const key = each ? `${kind.key} ${past.run.id}` : kind.key
    const alike = groups.get(key) ?? []
    const known = alike.find((one) => areAlike(one.kind.opening, kind.opening)) ?? { kind, shortest: past, runs: [] }
    if (steps.length < known.shortest.run.steps.length) known.shortest = past
    if (known.runs.push(id) === 1) groups.set(key, [...alike, known])
  }
  return [...groups.values()].flat().sort((a, b) => b.runs.length - a.runs.length)
}

function withOutcome(past: GradedRun, status: "pass" | "fail"): GradedRun {
  const { outcome, judgements } = past.result
  const grade =
    status === "pass"
      ? { outcome: { status }, judgements: [] }
      : { outcome: { status, goals: outcome.goals }, judgements }
  return { ...past, cause: undefined, result: { ...past.result, ...grade, cause: undefined } }
}

function openingOf({ turns: [first] = [] }: Partial<CaseDefinition>): Set<string> {
  return wordSet(String(isRecord(first) ? first.say : first))
}

const WORDS = /\p{L}[,.:]? +[\p{L}\d]|\d \p{L}|\p{sc=Han}/u
const QUOTED = /"(?:[^"\\]|\\.)*"/g

/** Each different text of a case that could hold a detail that was not found: the turns, then values made of words. */
function freeTextIn({ turns = [], context, vars, expected, recorded, goals }: Partial<CaseDefinition>): string[] {
  const said = turns.map((turn) => String(isRecord(turn) ? turn.say : turn))
  const inGoals = (Array.isArray(goals) ? goals : []).flatMap(({ check, judge }) => [
    ...(typeof check === "string" ? (check.match(QUOTED) ?? []).map((quoted) => quoted.slice(1, -1)) : []),
    judge,
  ])
  return [
    ...new Set([
      ...said,
      ...textsIn([context, vars, expected, recorded, inGoals], true).filter((text) => WORDS.test(text)),
    ]),
  ]
}

/** A shorter user id turns up in a run's id by chance. */
const SHORTEST_USER = 5

/** The run's id as a case gives it. Hosts name conversations after an email address, a phone number or their user. */
function idInCase(run: Run): string {
  const id = shownId(run)
  const said = run.steps.map((step) => (step.kind === "user" ? step.text : "")).join("\n")
  const phones = (id.match(/(?<![a-z\d])(?:\+\d{8,15}|(?:86)?1[3-9]\d{9}|\d{10,11})(?![a-z\d])/gi) ?? []).filter(
    (number) => /^\+|^(?:86)?1[3-9]\d{9}$/.test(number) || states(said, number),
  )
  const user = run.user !== undefined && run.user.length >= SHORTEST_USER ? [run.user] : []
  const fakes = new Fakes(run.id, "")
  return [...(id.match(EMAIL) ?? []), ...phones, ...user].reduce(
    (text, detail) => text.replaceAll(detail, () => fakes.sameForm(detail)),
    id,
  )
}
