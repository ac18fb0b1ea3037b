import wrapAnsi from "wrap-ansi"
import { Document, isMap, isSeq, type Node, type Scalar, visit, type YAMLMap, type YAMLSeq } from "yaml"
import { plural } from "../base/wording.ts"
import { count, percent } from "../messages/figures.ts"
import { bilingual } from "../messages/language.ts"
import type { Secrets } from "../redaction/secrets.ts"
import { printableLine } from "../report/printable.ts"
import { LITERAL } from "./cel-text.ts"
import type { DraftRule, DraftTool, PolicyDraft, Support } from "./draft.ts"
import { draftTests } from "./policy-tests/draft-tests.ts"
import type { WholeDraft } from "./toolbox.ts"

const w = bilingual({
  spellsSecret: [
    (id: string) => `The rule ${id} was left out, as it would spell out a secret.`,
    (id) => `规则 ${id} 会暴露密钥，已略去。`,
  ],
  stock: [
    (stock: string) =>
      `${stock}, so rules learned from runs could be their bugs. These are stock patterns, drafted from the tools alone. Delete what does not fit.`,
    (stock) => `${stock}，从运行中学到的规则可能恰是它们的缺陷。以下是只根据工具起草的通用规则，请删去不合适的。`,
  ],
  learned: [
    (runs: number) =>
      `Drafted by nofluke suggest from ${plural(runs, "run")}. It says what the agent usually knew before a write, which need not be all that you require. Read it before you rely on it.`,
    (runs) =>
      `由 nofluke suggest 根据 ${count(runs)} 次运行起草。它描述智能体在写操作之前通常已知道什么，未必涵盖你的全部要求。请先通读再使用。`,
  ],
  idle: ["It applied to no run.", "它不适用于任何运行。"],
  held: [
    (held: number, applied: number, undecided: number) =>
      `Held in ${held} of ${plural(applied, "run")} (${percent(held / applied)})${undecided > 0 ? `, and undecided in ${undecided}` : ""}.`,
    (held, applied, undecided) =>
      `适用的 ${count(applied)} 次运行中有 ${held} 次遵守（${percent(held / applied)}）${undecided > 0 ? `，${undecided} 次无法判定` : ""}。`,
  ],
  list: [
    (title: string, total: number, shown: string[]) =>
      `${title} (${total}): ${shown.join(", ")}${shown.length < total ? ", …" : ""}`,
    (title, total, shown) => `${title}（${total}）：${shown.join("、")}${shown.length < total ? "……" : ""}`,
  ],
  lucky: ["Likely lucky passes", "可能是蒙对"],
  unknown: ["Exceptions of unknown outcome", "结果未知的例外"],
  failed: ["Exceptions that failed", "失败的例外"],
  many: [
    "That is many. Read them: if they are sound, the rule is only a habit.",
    "例外偏多。请查看这些运行：如果它们没有问题，这条规则就只是一种习惯。",
  ],
  guess: [(basis: string) => `a guess: ${basis}`, (basis) => `推测，依据：${basis}`],
  by: [(basis: string) => `by ${basis}`, (basis) => `依据：${basis}`],
  noAllowlist: [
    "Runs show only the tools that were called. Once the list is whole, delete this to forbid all others.",
    "运行中只能看到被调用过的工具。列表补全后，删除这一行即可禁止其他所有工具。",
  ],
  allowlist: ["This is also the allowlist.", "这同时也是工具白名单。"],
  confirm: [
    "With `confirm: true`, the guard asks the user before each call. In a run made without the guard, the user's yes in the conversation decides it.",
    "设置 `confirm: true` 后，护栏会在每次调用前询问用户。未启用护栏的运行，则看用户是否在对话中表示过同意。",
  ],
  tests: [
    "Run these with: nofluke audit FILE. Their values are made up.",
    "用 `nofluke audit FILE` 运行这些测试。其中的值是虚构的。",
  ],
  untested: [
    (untested: string[]) => `No test was found that breaks ${untested.join(", ")}.`,
    (untested) => `没能构造出违反 ${untested.join("、")} 的测试。`,
  ],
})

/**
 * A draft is for committing. Only its words are masked: an expression is code, in which `args.password == …` gives
 * nothing away. A rule that would spell out a secret is left out.
 */
export function maskedDraft(draft: WholeDraft, secrets: Secrets): WholeDraft {
  const spellsSecret = ({ when, must }: DraftRule): boolean =>
    `${when} ${must}`.match(LITERAL)?.some((literal) => secrets.text(literal) !== literal) ?? false
  const leftOut = draft.rules.filter(spellsSecret)
  return {
    ...draft,
    notes: [...secrets.mask(draft.notes), ...leftOut.map(({ id }) => w.spellsSecret(id))],
    rules: draft.rules
      .filter((rule) => !leftOut.includes(rule))
      .map((rule) => ({ ...rule, support: secrets.mask(rule.support) })),
  }
}

const WIDTH = 112
const EXCEPTIONS_SHOWN = 5
/** Under this share, a rule is said to be in doubt. */
const NEARLY_ALL = 0.9

type Parts = Pick<PolicyDraft, "allowlist" | "tools" | "facts"> & { rules: Omit<DraftRule, "support" | "checks">[] }

const single = <Item>(items: Item[]): Item | Item[] => (items.length === 1 ? (items[0] as Item) : items)

export function definitionOf({ allowlist, tools, facts, rules }: Parts): object {
  const definition = {
    allowlist: allowlist ? undefined : false,
    tools: Object.fromEntries(tools.map(({ name, effect, returns, confirm }) => [name, { effect, returns, confirm }])),
    facts: facts.length > 0 ? Object.fromEntries(facts.map(({ name, sources }) => [name, single(sources)])) : undefined,
    rules: rules.map(({ id, before, when, must, once, noSign, message }) => ({
      id,
      before: before.length > 0 ? single(before) : undefined,
      when,
      must,
      once,
      noSign,
      message,
    })),
  }
  // Through JSON, to leave out what is undefined.
  return JSON.parse(JSON.stringify(definition))
}

/** Names from the runs are in these, and must not be able to end the comment. */
function comment(...paragraphs: (string | false | undefined)[]): string {
  const lines = paragraphs.flatMap((text) =>
    typeof text === "string" ? wrapAnsi(printableLine(text), WIDTH).split("\n") : [],
  )
  return lines.map((line) => ` ${line}`.trimEnd() || " ").join("\n")
}

function heading({ runs, stock, notes }: PolicyDraft): string {
  return comment(
    "yaml-language-server: $schema=node_modules/nofluke/schema/policy.schema.json",
    "",
    stock ? w.stock(stock) : w.learned(runs),
    ...(notes.length > 0 ? ["", ...notes] : []),
  )
}

export function heldText({ applied, held, exceptions }: Support): string {
  return applied === 0 ? w.idle : w.held(held, applied, applied - held - exceptions.length)
}

function supportText(support: Support, isStock: boolean, all: boolean): string {
  const { applied, exceptions } = support
  const list = (title: string, good: boolean | undefined): string | false => {
    const ids = exceptions.filter((one) => one.good === good).map(({ id }) => id)
    const shown = all ? ids : ids.slice(0, EXCEPTIONS_SHOWN)
    return ids.length > 0 && w.list(title, ids.length, shown)
  }
  const passes = exceptions.filter(({ good }) => good !== false).length
  return comment(
    heldText(support),
    list(w.lucky, true),
    list(w.unknown, undefined),
    list(w.failed, false),
    !isStock && passes > (1 - NEARLY_ALL) * applied && w.many,
  )
}

export const basisOf = ({ guessed, basis }: Pick<DraftTool, "guessed" | "basis">): string =>
  comment(guessed ? w.guess(basis) : w.by(basis))

/** `all` names every exception. */
export function policyYaml(draft: WholeDraft, all = false): string {
  const { allowlist, tools, facts, rules, stock } = draft
  const definition = definitionOf(draft)
  const tests = draftTests(draft, definition)
  const document = new Document({ ...definition, ...(tests.length > 0 && { tests }) }, { aliasDuplicateObjects: false })
  const keyOf = (map: unknown, name: string): Scalar | undefined =>
    isMap<Scalar>(map) ? map.items.find(({ key }) => key.value === name)?.key : undefined
  const introduce = (node: Node | undefined, text: string, spaceBefore = true): void => {
    if (node) Object.assign(node, { commentBefore: text || undefined, spaceBefore })
  }
  const top = document.contents as YAMLMap<Scalar>
  document.commentBefore = heading(draft)
  visit(document, {
    Pair(_, { key, value }) {
      if (isSeq(value) && ["before", "from", "breaks", "undecided"].includes(String(key))) value.flow = true
      if (isSeq(value) && String(key) === "steps")
        for (const step of value.items) if (isMap(step) && step.has("call")) step.flow = true
    },
  })
  introduce(keyOf(top, "allowlist"), comment(w.noAllowlist), false)
  introduce(keyOf(top, "tools"), comment(allowlist && w.allowlist, stock && w.confirm), !allowlist)
  for (const tool of tools)
    Object.assign(document.getIn(["tools", tool.name]) as YAMLMap, { flow: true, comment: basisOf(tool) })
  introduce(keyOf(top, "facts"), "")
  for (const { name, about } of facts) introduce(keyOf(top.get("facts"), name), comment(about), false)
  introduce(keyOf(top, "rules"), "")
  const nodes = (document.get("rules") as YAMLSeq<Node>).items
  for (const [index, { support }] of rules.entries())
    introduce(nodes[index], supportText(support, stock !== undefined, all), index > 0)
  const untested = rules.flatMap(({ id }) => (tests.some(({ breaks }) => [breaks].flat().includes(id)) ? [] : id))
  introduce(keyOf(top, "tests"), comment(w.tests, untested.length > 0 && w.untested(untested)))
  return document.toString({ lineWidth: 0, singleQuote: true })
}
