import { parseDocument, visit } from "yaml"
import { canonicalJson, isRecord } from "../../base/json.ts"
import { type Locate, mistakeOf, refuseMistakes, subjectIn } from "../../base/mistakes.ts"
import { parseYaml } from "../../base/parse-yaml.ts"
import { message, worded } from "../../messages/message.ts"
import { childrenOf, type Node, walk } from "../../policy/cel/syntax.ts"
import { secretsOfCheck } from "../../policy/checks/index.ts"
import type { PolicyDefinition } from "../../policy/definition.ts"
import { textsIn } from "../../policy/functions/leaks.ts"
import type { Policy } from "../../policy/policy.ts"
import { foundIn, isLong } from "../../redaction/secrets.ts"
import type { Run } from "../../run/run.ts"

/** YAML reads it as plain text wherever it stands, which is not so of `[secret]`. */
const STAND_IN = "__secret__"

/** A policy for someone who may not learn the secrets that it spells out. */
export class HiddenSecrets {
  readonly secrets: string[]
  /** With a stand-in for each secret. */
  readonly text: string
  readonly #rules: unknown[]

  constructor(written: string, { secrets, definition }: Policy) {
    const { rules = [] } = definition as PolicyDefinition
    const literals = secrets.flatMap(({ ast }) => (ast ? literalsOf(ast) : []))
    const ofChecks = textsIn(rules.flatMap(({ check }) => (check ? secretsOfCheck(check) : [])))
    this.secrets = [
      ...literals.map(({ args }) => String(args)),
      ...ofChecks.filter((one) => !one.includes("{{")),
      ...foundIn({ id: "", steps: [], system: textsIn(rules).join("\n\n") } as Run).credentials,
    ].filter((one) => one.trim() !== "")
    this.text = this.secrets.length === 0 ? written : withStandIns(written, this.secrets)
    this.#rules = rules
  }

  /**
   * The draft, with its secrets back in each rule that is as it was shown. An edited rule gets none, or it could be
   * made to spell one out.
   */
  restore(draft: unknown, locate: Locate): unknown {
    if (this.secrets.length === 0 || !isRecord(draft)) return draft
    const { rules: shown = [] } = parseYaml(this.text, "policy").value as PolicyDefinition
    const originals = new Map(shown.map((rule, at) => [canonicalJson(rule), this.#rules[at]]))
    const { tests: _, ...whole } = draft
    if (Array.isArray(whole.rules)) whole.rules = whole.rules.map((rule) => originals.get(canonicalJson(rule)) ?? rule)
    const left = Object.entries(whole).flatMap(([section, entries]) =>
      Object.entries(typeof entries === "object" ? (entries ?? {}) : {})
        .filter(([, entry]) => textsIn(entry, true).some((one) => one.includes(STAND_IN)))
        .map(([key]) => [section, Array.isArray(entries) ? Number(key) : key]),
    )
    const why = worded(message("mistake_hidden_secret", { mark: STAND_IN }))
    refuseMistakes(
      left.map((path) => mistakeOf(path, subjectIn(draft, "the policy")(path), why)),
      locate,
    )
    return whole
  }
}

/** The literals of which a secret is made. Those that only pick it out of a run, such as a tool's name, are none. */
function literalsOf(node: Node): Node[] {
  if (node.op === "value") return [node]
  if (node.op === "?:") return node.args.slice(1).flatMap(literalsOf)
  const isConstant = ![...walk(node)].some(([part]) => part.op === "id")
  return isConstant || ["list", "map", "+"].includes(node.op) ? childrenOf(node).flatMap(literalsOf) : []
}

/** A pattern for a character, as itself or as any of CEL's escapes. */
function spellingsOf(char: string): string {
  const point = char.codePointAt(0) ?? 0
  const [itself, json] = [char, JSON.stringify(char).slice(1, -1)].map((one) =>
    one.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"),
  )
  const escapes = [`\\\\[xu]0*${point.toString(16)}`, `\\\\0*${point.toString(8)}`]
  return `(?:${[...new Set([...escapes, json, /['`?]/.test(char) ? `\\\\?${itself}` : itself])].join("|")})`
}

function withStandIns(written: string, secrets: readonly string[]): string {
  const patterns = [...new Set(secrets)]
    .sort((one, other) => other.length - one.length)
    .map((one) => {
      const pattern = [...one].map(spellingsOf).join("")
      return isLong(one) ? pattern : `(?<!\\w)${pattern}(?!\\w)`
    })
  const any = new RegExp(patterns.join("|"), "gi")
  const hide = (text: string): string => text.replace(any, STAND_IN)
  const count = (text: string): number => text.match(any)?.length ?? 0
  const parts: string[] = []
  let done = 0
  visit(parseDocument(written), {
    Scalar(_, { source = "", range }) {
      const [start = 0, end = 0] = range ?? []
      const spelling = written.slice(start, end)
      // YAML may spell a secret with escapes too, or fold it over two lines.
      if (count(source) <= count(spelling)) return
      parts.push(hide(written.slice(done, start)), JSON.stringify(hide(source)), spelling.endsWith("\n") ? "\n" : "")
      done = end
    },
  })
  return parts.join("") + hide(written.slice(done))
}
