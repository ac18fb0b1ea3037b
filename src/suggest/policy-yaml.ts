import wrapAnsi from "wrap-ansi"
import { Document, isMap, isSeq, type Node, type Scalar, visit, type YAMLMap, type YAMLSeq } from "yaml"
import { plural } from "../base/wording.ts"
import { percent } from "../messages/figures.ts"
import type { Secrets } from "../redaction/secrets.ts"
import { printableLine } from "../report/printable.ts"
import { LITERAL } from "./cel-text.ts"
import type { DraftRule, DraftTool, PolicyDraft, Support } from "./draft.ts"
import { draftTests } from "./policy-tests/draft-tests.ts"
import type { WholeDraft } from "./toolbox.ts"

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
    notes: [
      ...secrets.mask(draft.notes),
      ...leftOut.map(({ id }) => `The rule ${id} was left out, as it would spell out a secret.`),
    ],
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
    stock
      ? `${stock}, so rules learned from runs could be their bugs. These are stock patterns, drafted from the tools alone. Delete what does not fit.`
      : `Drafted by nofluke suggest from ${plural(runs, "run")}. It says what the agent usually knew before a write, which need not be all that you require. Read it before you rely on it.`,
    ...(notes.length > 0 ? ["", ...notes] : []),
  )
}

function supportText({ applied, held, exceptions }: Support, isStock: boolean, all: boolean): string {
  if (applied === 0) return comment("It applied to no run.")
  const undecided = applied - held - exceptions.length
  const list = (title: string, good: boolean | undefined): string | false => {
    const ids = exceptions.filter((one) => one.good === good).map(({ id }) => id)
    const shown = all ? ids : ids.slice(0, EXCEPTIONS_SHOWN)
    return ids.length > 0 && `${title} (${ids.length}): ${shown.join(", ")}${shown.length < ids.length ? ", …" : ""}`
  }
  const passes = exceptions.filter(({ good }) => good !== false).length
  return comment(
    `Held in ${held} of ${plural(applied, "run")} (${percent(held / applied)})${undecided > 0 ? `, and undecided in ${undecided}` : ""}.`,
    list("Likely lucky passes", true),
    list("Exceptions of unknown outcome", undefined),
    list("Exceptions that failed", false),
    !isStock &&
      passes > (1 - NEARLY_ALL) * applied &&
      "That is many. Read them: if they are sound, the rule is only a habit.",
  )
}

const basisOf = ({ guessed, basis }: DraftTool): string => comment(guessed ? `a guess: ${basis}` : `by ${basis}`)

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
  introduce(
    keyOf(top, "allowlist"),
    comment("Runs show only the tools that were called. Once the list is whole, delete this to forbid all others."),
    false,
  )
  introduce(
    keyOf(top, "tools"),
    comment(
      allowlist && "This is also the allowlist.",
      stock &&
        "With `confirm: true`, the guard asks the user before each call. In a run made without the guard, the user's yes in the conversation decides it.",
    ),
    !allowlist,
  )
  for (const tool of tools)
    Object.assign(document.getIn(["tools", tool.name]) as YAMLMap, { flow: true, comment: basisOf(tool) })
  introduce(keyOf(top, "facts"), "")
  for (const { name, about } of facts) introduce(keyOf(top.get("facts"), name), comment(about), false)
  introduce(keyOf(top, "rules"), "")
  const nodes = (document.get("rules") as YAMLSeq<Node>).items
  for (const [index, { support }] of rules.entries())
    introduce(nodes[index], supportText(support, stock !== undefined, all), index > 0)
  const untested = rules.flatMap(({ id }) => (tests.some(({ breaks }) => [breaks].flat().includes(id)) ? [] : id))
  introduce(
    keyOf(top, "tests"),
    comment(
      "Run these with: nofluke audit FILE. Their values are made up.",
      untested.length > 0 && `No test was found that breaks ${untested.join(", ")}.`,
    ),
  )
  return document.toString({ lineWidth: 0, singleQuote: true })
}
