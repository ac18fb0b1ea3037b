import wrapAnsi from "wrap-ansi"
import { Document, isMap, isSeq, type Node, type Scalar, visit, type YAMLMap } from "yaml"
import { plural, shorten } from "../../base/wording.ts"
import { count } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"
import { titled } from "../../report/content/punctuation.ts"
import { costText, tokensText } from "../../report/content/spending.ts"
import { printable, printableLine } from "../../report/printable.ts"
import { basisOf, heldText } from "../policy-yaml.ts"
import { aboutRule } from "./check-draft.ts"
import type { DraftedRule, ProcedureDraft } from "./draft-procedure.ts"

const w = bilingual({
  causes: [
    {
      uncheckable: "Cannot be checked, says the model",
      partly: "Checked only in part, says the model",
      failed: "Left out",
      outage: "Not drafted",
    },
    { uncheckable: "模型认为无法检查", partly: "模型认为只能检查一部分", failed: "已略去", outage: "未起草" },
  ],
  uncovered: [(clauses: number) => `Uncovered (${clauses}):`, (clauses) => `未覆盖（${clauses}）：`],
  unfinished: [
    (missed: number) =>
      `This draft is not finished: the model could not be asked about ${plural(missed, "clause")}. Its answers so far are stored, so run the command again, without --no-cache, for the rest.`,
    (missed) =>
      `草稿尚未完成：有 ${count(missed)} 个条款没能询问模型。已得到的回答都已保存，再次运行本命令（不加 --no-cache）即可补全。`,
  ],
  asked: [
    (applied: number, runs: number) => ` It would be asked in ${applied} of ${plural(runs, "run")}.`,
    (applied, runs) => `在 ${count(runs)} 次运行中，有 ${applied} 次会被问到。`,
  ],
  judged: [
    (asked: string) => `A judge's question, which has no test and was not tried.${asked}`,
    (asked) => `这是评审模型的问题，没有测试，也没有试用过。${asked}`,
  ],
  broken: [
    (total: number, shown: string[]) => `Broken in (${total}): ${shown.join(", ")}${shown.length < total ? ", …" : ""}`,
    (total, shown) => `违反的运行（${total}）：${shown.join("、")}${shown.length < total ? "……" : ""}`,
  ],
  heading: [
    (from: string, model: string) =>
      `Drafted by nofluke suggest from ${from}, with the model ${model}. The model wrote the tests too, so a rule may pass them and still not say what its clause does. Read it before you rely on it.`,
    (from, model) =>
      `由 nofluke suggest 根据 ${from} 起草，所用模型为 ${model}。测试也是模型写的，因此规则即使通过了测试，也未必符合条款的原意。请先通读再使用。`,
  ],
  allCovered: ["Every clause has a rule or a judge's question.", "每个条款都有对应的规则或评审问题。"],
  others: [
    (others: readonly string[]) => `It was not written for these rules of other clauses: ${others.join(", ")}.`,
    (others) => `它不是为其他条款的这些规则而写的：${others.join("、")}。`,
  ],
  tokens: [(tokens: string) => `tokens: ${tokens}`, (tokens) => `token：${tokens}`],
  cost: [(cost: string) => `cost: ${cost}`, (cost) => `费用：${cost}`],
  warning: [(warning: string) => `warning: ${warning}`, (warning) => `警告：${warning}`],
  error: [(unfinished: string) => `error: ${unfinished}`, (unfinished) => `错误：${unfinished}`],
  covered: [
    (covered: number, total: number, coded: number, judged: number) =>
      `Covered ${covered} of ${plural(total, "clause")}, with ${plural(coded, "rule")} and ${plural(judged, "question")} for a judge.`,
    (covered, total, coded, judged) =>
      `${count(total)} 个条款中已覆盖 ${covered} 个，共 ${count(coded)} 条规则和 ${count(judged)} 个评审问题。`,
  ],
  work: [
    (work: ProcedureDraft["work"], spent: string) =>
      `Model ${work.model}: ${plural(work.calls, "call")}${spent && ` (${spent})`}, ${plural(work.cached, "answer")} from the cache${work.failedAttempts > 0 ? `, ${plural(work.failedAttempts, "failed request")}` : ""}.`,
    (work, spent) =>
      `模型 ${work.model}：调用 ${count(work.calls)} 次${spent && `（${spent}）`}，${count(work.cached)} 个回答来自缓存${work.failedAttempts > 0 ? `，${count(work.failedAttempts)} 次请求失败` : ""}。`,
  ],
  noRule: ["error: No clause got a rule.", "错误：没有任何条款得到规则。"],
})

const WIDTH = 112
const EXCEPTIONS_SHOWN = 5
const CHARACTERS_QUOTED = 120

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
    w.uncovered(uncovered.length),
    ...uncovered.flatMap(({ line, text, cause, reason }) => [
      `${from}:${line}  ${shorten(text, longest)}`,
      `  ${titled(w.causes[cause], reason)}`,
    ]),
  ]
}

function outageNote({ uncovered }: ProcedureDraft): string | false {
  const missed = uncovered.filter(({ cause }) => cause === "outage").length
  return missed > 0 && w.unfinished(missed)
}

function trialLines({ judged, support }: DraftedRule, runs: number, all: boolean): string[] {
  const { applied, exceptions } = support
  if (judged) {
    const asked = runs > 0 ? w.asked(applied, runs) : ""
    return [w.judged(asked)]
  }
  if (applied === 0 && runs === 0) return []
  const shown = exceptions.slice(0, all ? undefined : EXCEPTIONS_SHOWN).map(({ id }) => id)
  return [heldText(support), ...(shown.length > 0 ? [w.broken(exceptions.length, shown)] : [])]
}

/** `all` names every exception. */
export function procedureYaml(draft: ProcedureDraft, all = false): string {
  const { from, runs, notes, tools, rules, work, definition, alsoExpected } = draft
  const document = new Document(definition, { aliasDuplicateObjects: false })
  const uncovered = uncoveredLines(draft)
  document.commentBefore = comment(
    "yaml-language-server: $schema=node_modules/nofluke/schema/policy.schema.json",
    "",
    w.heading(from, work.model),
    outageNote(draft),
    ...(notes.length > 0 ? ["", ...notes] : []),
    "",
    ...(uncovered.length > 0 ? uncovered : [w.allCovered]),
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
  for (const tool of tools)
    Object.assign(document.getIn(["tools", tool.name]) as YAMLMap, { flow: true, comment: basisOf(tool) })
  for (const [at, { id }] of (definition.rules ?? []).entries()) {
    const rule = rules.find((one) => one.id === id) as DraftedRule
    const places = rule.lines.map((line) => `${from}:${line}`).join(", ")
    introduce(["rules", at], comment(places, ...trialLines(rule, runs, all), ...rule.warnings))
  }
  for (const [at, { name }] of (definition.tests ?? []).entries()) {
    const others = alsoExpected.get(String(name))
    introduce(["tests", at], comment(others && w.others(others)))
  }
  return printable(document.toString({ lineWidth: 0, singleQuote: true, doubleQuotedAsJSON: true }))
}

/** For the terminal, beside a draft that goes to a file. */
export function summaryLines(draft: ProcedureDraft): string[] {
  const { clauses, uncovered, rules, notes, work } = draft
  const judged = rules.filter((rule) => rule.judged).length
  const cost = costText(work)
  const spent = [work.usage && w.tokens(tokensText(work.usage)), cost && w.cost(cost)].filter(Boolean).join("; ")
  const unfinished = outageNote(draft)
  return [
    ...uncoveredLines(draft, CHARACTERS_QUOTED),
    ...[...notes, ...rules.flatMap(({ id, warnings }) => warnings.map((one) => aboutRule(id, one)))].map((warning) =>
      w.warning(warning),
    ),
    w.covered(clauses.length - uncovered.length, clauses.length, rules.length - judged, judged),
    w.work(work, spent),
    ...(unfinished ? [w.error(unfinished)] : rules.length === 0 ? [w.noRule] : []),
  ].map(printableLine)
}
