import wrapAnsi from "wrap-ansi"
import { Document, isMap, isSeq, type Node, type Scalar, visit, type YAMLMap } from "yaml"
import { plural, shorten } from "../../base/wording.ts"
import { percent } from "../../messages/figures.ts"
import { costText, tokensText } from "../../report/content/spending.ts"
import { printable, printableLine } from "../../report/printable.ts"
import { aboutRule } from "./check-draft.ts"
import type { DraftedRule, ProcedureDraft, UncoveredClause } from "./draft-procedure.ts"

const WIDTH = 112
const EXCEPTIONS_SHOWN = 5
const CHARACTERS_QUOTED = 120

const CAUSES: Record<UncoveredClause["cause"], string> = {
  uncheckable: "Cannot be checked, says the model",
  partly: "Checked only in part, says the model",
  failed: "Left out",
  outage: "Not drafted",
}

/** The words of the user and of the model are in these, and must not be able to end the comment. */
function comment(...paragraphs: (string | false | undefined)[]): string {
  const lines = paragraphs.flatMap((text) =>
    typeof text === "string" ? wrapAnsi(printableLine(text), WIDTH, { trim: false }).split("\n") : [],
  )
  return lines.map((line) => ` ${line}`.trimEnd() || " ").join("\n")
}

function uncoveredLines({ from, uncovered }: ProcedureDraft, longest = Infinity): string[] {
  if (uncovered.length === 0) return []
  return [
    `Uncovered (${uncovered.length}):`,
    ...uncovered.flatMap(({ line, text, cause, reason }) => [
      `${from}:${line}  ${shorten(text, longest)}`,
      `  ${CAUSES[cause]}: ${reason}`,
    ]),
  ]
}

function outageNote({ uncovered }: ProcedureDraft): string | false {
  const missed = uncovered.filter(({ cause }) => cause === "outage").length
  return (
    missed > 0 &&
    `This draft is not finished: the model could not be asked about ${plural(missed, "clause")}. Its answers so far are stored, so run the command again, without --no-cache, for the rest.`
  )
}

function trialLines(
  { judged, support: { applied, held, exceptions } }: DraftedRule,
  runs: number,
  all: boolean,
): string[] {
  if (judged) {
    const asked = runs > 0 ? ` It would be asked in ${applied} of ${plural(runs, "run")}.` : ""
    return [`A judge's question, which has no test and was not tried.${asked}`]
  }
  if (applied === 0) return runs > 0 ? ["It applied to no run."] : []
  const undecided = applied - held - exceptions.length
  const shown = exceptions.slice(0, all ? undefined : EXCEPTIONS_SHOWN).map(({ id }) => id)
  return [
    `Held in ${held} of ${plural(applied, "run")} (${percent(held / applied)})${undecided > 0 ? `, and undecided in ${undecided}` : ""}.`,
    ...(shown.length > 0
      ? [`Broken in (${exceptions.length}): ${shown.join(", ")}${shown.length < exceptions.length ? ", …" : ""}`]
      : []),
  ]
}

/** `all` names every exception. */
export function procedureYaml(draft: ProcedureDraft, all = false): string {
  const { from, runs, notes, tools, rules, work, definition, alsoExpected } = draft
  const document = new Document(definition, { aliasDuplicateObjects: false })
  const uncovered = uncoveredLines(draft)
  document.commentBefore = comment(
    "yaml-language-server: $schema=node_modules/nofluke/schema/policy.schema.json",
    "",
    `Drafted by nofluke suggest from ${from}, with the model ${work.model}. The model wrote the tests too, so a rule may pass them and still not say what its clause does. Read it before you rely on it.`,
    outageNote(draft),
    ...(notes.length > 0 ? ["", ...notes] : []),
    "",
    ...(uncovered.length > 0 ? uncovered : ["Every clause has a rule or a judge's question."]),
  )
  visit(document, {
    Pair(_, { key, value }) {
      if (!isSeq(value)) return
      if (["before", "from", "breaks", "undecided"].includes(String(key))) value.flow = true
      if (String(key) === "steps") for (const step of value.items) if (isMap(step)) step.flow = step.has("call")
    },
    Scalar(_, scalar) {
      // Only double quotes can escape what a terminal would obey.
      if (typeof scalar.value === "string" && printableLine(scalar.value) !== scalar.value) scalar.type = "QUOTE_DOUBLE"
    },
  })
  const introduce = (path: (string | number)[], text: string): void => {
    Object.assign(document.getIn(path) as Node, { commentBefore: text || undefined, spaceBefore: path[1] !== 0 })
  }
  for (const { key } of (document.contents as YAMLMap<Scalar>).items.slice(1)) key.spaceBefore = true
  for (const { name, basis, guessed } of tools) {
    const why = comment(guessed ? `a guess: ${basis}` : `by ${basis}`)
    Object.assign(document.getIn(["tools", name]) as YAMLMap, { flow: true, comment: why })
  }
  for (const [at, { id }] of (definition.rules ?? []).entries()) {
    const rule = rules.find((one) => one.id === id) as DraftedRule
    const places = rule.lines.map((line) => `${from}:${line}`).join(", ")
    introduce(["rules", at], comment(places, ...trialLines(rule, runs, all), ...rule.warnings))
  }
  for (const [at, { name }] of (definition.tests ?? []).entries()) {
    const others = alsoExpected.get(String(name))
    introduce(
      ["tests", at],
      comment(others && `It was not written for these rules of other clauses: ${others.join(", ")}.`),
    )
  }
  return printable(document.toString({ lineWidth: 0, singleQuote: true, doubleQuotedAsJSON: true }))
}

/** For the terminal, beside a draft that goes to a file. */
export function summaryLines(draft: ProcedureDraft): string[] {
  const { clauses, uncovered, rules, notes, work } = draft
  const judged = rules.filter((rule) => rule.judged).length
  const cost = costText(work)
  const spent = [work.usage && `tokens: ${tokensText(work.usage)}`, cost && `cost: ${cost}`].filter(Boolean).join("; ")
  const unfinished = outageNote(draft)
  return [
    ...uncoveredLines(draft, CHARACTERS_QUOTED),
    ...[...notes, ...rules.flatMap(({ id, warnings }) => warnings.map((one) => aboutRule(id, one)))].map(
      (warning) => `warning: ${warning}`,
    ),
    `Covered ${clauses.length - uncovered.length} of ${plural(clauses.length, "clause")}, with ${plural(rules.length - judged, "rule")} and ${plural(judged, "question")} for a judge.`,
    `Model ${work.model}: ${plural(work.calls, "call")}${spent && ` (${spent})`}, ${plural(work.cached, "answer")} from the cache${work.failedAttempts > 0 ? `, ${plural(work.failedAttempts, "failed request")}` : ""}.`,
    ...(unfinished ? [`error: ${unfinished}`] : rules.length === 0 ? ["error: No clause got a rule."] : []),
  ].map(printableLine)
}
