import { Outage } from "../../base/errors.ts"
import { canonicalJson, isRecord } from "../../base/json.ts"
import { plural } from "../../base/wording.ts"
import type { ListedTool } from "../../config/tool-list.ts"
import { TooLong } from "../../judge/judge-line.ts"
import type { Reply } from "../../judge/read-reply.ts"
import { bilingual } from "../../messages/language.ts"
import type { PolicyDefinition } from "../../policy/definition.ts"
import type { Secrets } from "../../redaction/secrets.ts"
import type { DraftTool, ExampleRun } from "../draft.ts"
import { atomsOf } from "../policy-tests/sketch.ts"
import { checkDraft, codeWords, definitionWith, type Grounds, type RuleTrial } from "./check-draft.ts"
import type { Clause } from "./clauses.ts"
import type { Drafter, DrafterWork, Turn } from "./drafter.ts"
import { joinDrafts } from "./join-drafts.ts"
import { knownTools, outlineOf } from "./known-tools.ts"
import { clausePrompt, mendPrompt, systemPrompt } from "./prompt.ts"
import { type ClauseDraft, readDraft } from "./read-draft.ts"
import type { Procedure } from "./read-procedure.ts"

const w = bilingual({
  changed: [
    "The model changed it after the runs spoke against its first draft. Check that it was not weakened.",
    "初稿与运行不符，模型随后作了修改。请确认规则没有被放宽。",
  ],
  noRuns: [
    "No runs were given, so the rules were tried only on their own tests.",
    "没有提供运行，因此规则只在自带的测试上试用过。",
  ],
  noTools: [
    "No tool is known, so the model guessed the names of tools and fields. Give runs, or --tools.",
    "没有已知的工具，工具名和字段名都是模型猜的。请提供运行，或使用 --tools。",
  ],
  hidden: [
    (hidden: readonly number[]) =>
      `Comments and front matter are not clauses. They start on these lines: ${hidden.join(", ")}.`,
    (hidden) => `注释和文件头不算条款。它们始于这些行：${hidden.join("、")}。`,
  ],
  masked: [
    "What looks like a secret in the procedure was masked, for the model and here.",
    "规程中疑似密钥的内容已遮蔽，发给模型的和这里的都是如此。",
  ],
  tooLong: [
    (why: string) => `The request is too long for the model: ${why}`,
    (why) => `请求超出了模型的长度上限：${why}`,
  ],
  noDraft: [
    (attempts: number, last: string) => `No draft passed in ${plural(attempts, "attempt")}. The last error: ${last}`,
    (attempts, last) => `尝试了 ${attempts} 次，草稿都没有通过。最后的错误：${last}`,
  ],
})

const MOST_ATTEMPTS = 4
const MOST_ERRORS_SENT = 10
const STAND_BY_IT =
  "The runs may be at fault. If the draft says just what the clause does, give it again unchanged. Never weaken it to fit the runs."
const COPIED = "A test holds a value from a real run. Invent the values."

export interface ClauseResult extends Pick<Clause, "line" | "endLine" | "text"> {
  /** The ids of the rules that check it. */
  rules: string[]
  /** The model's answers, from the cache too. */
  attempts: number
}

export interface UncoveredClause extends Pick<Clause, "line" | "endLine" | "text"> {
  /** The first two are the model's word: that no part, or not every part, can be checked. */
  cause: "uncheckable" | "partly" | "failed" | "outage"
  reason: string
}

export interface DraftedRule extends RuleTrial {
  id: string
  /** Of the clauses that it checks. */
  lines: number[]
  judged: boolean
}

export interface ProcedureDraft {
  from: string
  runs: number
  notes: string[]
  tools: DraftTool[]
  clauses: ClauseResult[]
  uncovered: UncoveredClause[]
  rules: DraftedRule[]
  work: DrafterWork
  definition: PolicyDefinition
  /** By the name of a test, the rules of other clauses that were added to what it expects. */
  alsoExpected: Map<string, string[]>
}

interface Setting {
  drafter: Drafter
  examples: readonly ExampleRun[]
  listed?: readonly ListedTool[]
  secrets: Secrets
  onProgress(done: number): void
}

interface Outcome {
  attempts: number
  draft?: ClauseDraft
  trials?: RuleTrial[]
  /** Without a draft, why there is none. */
  failure?: Pick<UncoveredClause, "cause" | "reason">
}

/** Has the model draft each clause, and keeps only what passes the checks. Every clause is accounted for. */
export async function draftProcedure(procedure: Procedure, setting: Setting): Promise<ProcedureDraft> {
  const { drafter, examples, secrets } = setting
  const tools = knownTools(examples, setting.listed)
  const contexts = examples.map(({ run }) => run.context).filter(isRecord)
  const system = systemPrompt(
    tools.map((tool) => ({ ...tool, outline: secrets.text(tool.outline) })),
    secrets.text(outlineOf(contexts, new Set())),
  )
  const words = codeWords(procedure.clauses.flatMap(({ headings, text }) => [...headings, text]).join("\n"))
  const clauses = procedure.clauses.map((clause) => ({
    ...clause,
    text: secrets.text(clause.text),
    headings: clause.headings.map((heading) => secrets.text(heading)),
    surroundings: secrets.text(clause.surroundings),
  }))
  let done = 0
  const outcomes = await Promise.all(
    clauses.map(async (clause) => {
      const outcome = await draftClause(clause, system, { tools, examples, words }, setting)
      setting.onProgress(++done)
      return { ...outcome, clause }
    }),
  )

  const joined = joinDrafts(
    outcomes.flatMap(({ draft }) => draft ?? []),
    tools,
  )
  const rules = new Map<string, DraftedRule>()
  const uncovered: UncoveredClause[] = []
  const results = outcomes.map(({ clause: { line, endLine, text }, attempts, draft, trials = [], failure }) => {
    const ids = (draft && joined.ids.get(draft)) ?? []
    for (const [at, id] of ids.entries()) {
      const { support, warnings } = trials[at] as RuleTrial
      const exceptions = support.exceptions.map((one) => ({ ...one, id: secrets.name(one.id) }))
      rules.set(id, {
        id,
        lines: [...new Set([...(rules.get(id)?.lines ?? []), line])],
        judged: draft?.rules[at]?.judge !== undefined,
        support: { ...support, exceptions },
        warnings: rules.get(id)?.warnings ?? warnings.map((one) => secrets.text(one)),
      })
    }
    const error = draft && joined.errors.get(draft)
    const gap: Outcome["failure"] = error
      ? { cause: "failed", reason: error }
      : draft?.unchecked
        ? { cause: ids.length > 0 ? "partly" : "uncheckable", reason: draft.unchecked }
        : failure
    if (gap) uncovered.push({ line, endLine, text, cause: gap.cause, reason: secrets.text(gap.reason) })
    return { line, endLine, text, rules: [...new Set(ids)], attempts }
  })
  const { hidden } = procedure
  const notes = [
    examples.length === 0 && w.noRuns,
    tools.length === 0 && w.noTools,
    hidden.length > 0 && w.hidden(hidden),
    clauses.some(({ text }, at) => text !== procedure.clauses[at]?.text) && w.masked,
  ]
  return {
    from: procedure.file,
    runs: examples.length,
    notes: notes.filter((note) => note !== false),
    tools: tools.map(({ name, effect, basis, guessed }) => ({ name, effect, basis, guessed })),
    clauses: results,
    uncovered,
    rules: [...rules.values()],
    work: drafter.work(),
    definition: definitionWith(tools, joined.whole),
    alsoExpected: joined.alsoExpected,
  }
}

function conditionsOf(draft?: ClauseDraft): string {
  return canonicalJson([draft?.facts, draft?.rules.map(({ id, message, ...rule }) => rule)])
}

async function draftClause(
  clause: Clause,
  system: string,
  grounds: Grounds,
  { drafter, secrets }: Setting,
): Promise<Outcome> {
  const question: Turn = { role: "user", content: clausePrompt(clause) }
  let turns = [question]
  let errors: string[] = []
  /** A draft that passes, though the runs speak against it. */
  let doubted: Pick<Outcome, "draft" | "trials"> | undefined
  /** Values of the runs that the model knows only from the evidence that it was sent. */
  const told = new Set<string>()
  for (let attempts = 1; attempts <= MOST_ATTEMPTS; attempts++) {
    let reply: Reply
    try {
      reply = await drafter.ask(system, turns, attempts)
    } catch (error) {
      if (error instanceof Outage)
        return { attempts: attempts - 1, failure: { cause: "outage", reason: error.message } }
      if (!(error instanceof TooLong)) throw error
      const reason = w.tooLong(error.message)
      return { attempts: attempts - 1, ...(doubted ?? { failure: { cause: "failed", reason } }) }
    }
    const read = readDraft(reply)
    let evidence: string[] = []
    if (Array.isArray(read)) errors = read
    else {
      // The citation is ours, so that the model cannot misquote it.
      const draft = { ...read, rules: read.rules.map((rule) => ({ ...rule, description: clause.text })) }
      const { doubts, trials, quotes, ...checked } = checkDraft(draft, grounds)
      // A value that a rule compares with is a constant of the business.
      const [tests, conditions] = [atomsOf(draft.tests).join("\n"), conditionsOf(draft)]
      const copied = [...told].filter((value) => tests.includes(value) && !conditions.includes(value))
      errors = copied.length > 0 ? [COPIED, ...checked.errors] : checked.errors
      evidence = [...copied.map((value) => `Replace this value: ${value}`), ...quotes.map(({ text }) => text)]
      for (const value of quotes.flatMap(({ values }) => values))
        if (![system, question.content, tests].some((known) => known.includes(value))) told.add(value)
      if (errors.length === 0) {
        if (doubted && conditionsOf(doubted.draft) !== conditionsOf(draft))
          for (const { warnings } of trials) warnings.push(w.changed)
        if (doubts.length === 0 || doubted) return { attempts, draft, trials }
        doubted = { draft, trials }
        errors = [...doubts, STAND_BY_IT]
      }
    }
    const sent = [errors, evidence]
      .flatMap((some) => some.slice(0, MOST_ERRORS_SENT))
      .map((error) => secrets.text(error))
    // Only the last attempt is shown, so that the request does not grow. Some endpoints refuse an empty message.
    turns = [
      question,
      { role: "assistant", content: reply.text.trim() || "(nothing)" },
      { role: "user", content: mendPrompt(sent) },
    ]
  }
  const reason = w.noDraft(MOST_ATTEMPTS, errors.slice(0, MOST_ERRORS_SENT).join(" "))
  return { attempts: MOST_ATTEMPTS, ...(doubted ?? { failure: { cause: "failed", reason } }) }
}
