import { didYouMean } from "../base/did-you-mean.ts"
import { isRecord } from "../base/json.ts"
import { accessOf, walk } from "../policy/cel/syntax.ts"
import { namesTool, type Rule } from "../policy/policy.ts"
import type { Run } from "../run/run.ts"

interface Field {
  rule: Rule
  root: "args" | "context"
  name: string
  /** The names that runs had in its place. */
  others: Set<string>
}

const OTHERS_KEPT = 200

/** Finds the arguments and context values that rules read and no run had: `has(args.amuont)` is false for ever. */
export class UnseenFields {
  #unseen: Field[]

  constructor(rules: readonly Rule[]) {
    this.#unseen = rules.flatMap(fieldsOf)
  }

  add({ steps, context }: Run): void {
    this.#unseen = this.#unseen.filter(({ rule, root, name, others }) => {
      const holders =
        root === "context"
          ? [context]
          : steps.map((step) => step.kind === "tool" && namesTool(rule.before, step.tool) && step.args)
      const keys = holders.filter(isRecord).flatMap(Object.keys)
      if (others.size < OTHERS_KEPT) for (const key of keys) others.add(key)
      return !keys.includes(name)
    })
  }

  /** A rule that met no call at all has its own warning. */
  warnings(applied: ReadonlySet<string>): string[] {
    return this.#unseen
      .filter(({ rule, others }) => applied.has(rule.id) || others.size > 0)
      .map(
        ({ rule, root, name, others }) =>
          `The rule "${rule.id}" reads ${root}.${name}, which no ${root === "args" ? "call" : "run"} had.${didYouMean(name, others)}`,
      )
  }
}

function fieldsOf(rule: Rule): Field[] {
  const fields = new Map<string, Field>()
  for (const expression of [rule.when, "expression" in rule.condition ? rule.condition.expression : undefined]) {
    for (const [node, bound] of expression?.ast ? walk(expression.ast) : []) {
      const { root, selectors: [name] = [] } = accessOf(node) ?? {}
      if ((root !== "args" && root !== "context") || bound.has(root) || typeof name !== "string") continue
      fields.set(`${root}.${name}`, { rule, root, name, others: new Set() })
    }
  }
  return [...fields.values()]
}
