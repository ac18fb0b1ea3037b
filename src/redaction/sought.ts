import { argumentsOf, type Node, walk } from "../policy/cel/syntax.ts"
import { Engine } from "../policy/engine.ts"
import { noteSecrets } from "../policy/evidence/quote.ts"
import type { Expression } from "../policy/expression.ts"
import { textsIn } from "../policy/functions/leaks.ts"
import { SEARCHES, type Search } from "../policy/hidden.ts"
import { Moment } from "../policy/moment.ts"
import { expressionsOfRule, type Policy } from "../policy/policy.ts"

/** What a policy spells out for `leaks`, `regex`, `extract` and the methods of texts to look for. */
export interface Sought {
  secrets: string[]
  patterns: string[]
  /** The patterns of `extract`. */
  extracted: string[]
  parts: [method: Search, part: string][]
}

export function soughtBy(policy: Policy): Sought {
  const { history } = new Engine(policy)
  noteSecrets({ policy, history, scope: new Moment(history, {}) })
  const checked = policy.rules.flatMap(({ condition }) =>
    textsIn(condition.check?.secrets({ id: "", steps: [] }) ?? []),
  )
  const nodes = expressionsOf(policy).flatMap((one) => (one?.ast ? [...walk(one.ast)].map(([node]) => node) : []))
  const patterns = nodes.flatMap((node) => literalOf(argumentsOf(node, "regex")?.[1]))
  const extracted = [...new Set(nodes.flatMap((node) => literalOf(argumentsOf(node, "extract")?.[1])))]
  const parts = SEARCHES.flatMap((method) =>
    nodes
      .flatMap((node) => (node.op === "rcall" && node.args[0] === method ? literalOf(node.args[2][0]) : []))
      .map((part): [Search, string] => [method, part]),
  )
  const secrets = [...history.secrets, ...checked].filter((secret) => secret.trim() !== "")
  return { secrets: [...new Set(secrets)], patterns: [...new Set(patterns)], extracted, parts }
}

const literalOf = (node: Node | undefined): string[] =>
  node?.op === "value" && typeof node.args === "string" ? [node.args] : []

function expressionsOf({ toolFailed, toolRefused, facts, rules }: Policy): (Expression | undefined)[] {
  return [
    toolFailed,
    toolRefused,
    ...[...facts.values()].flatMap(({ sources }) =>
      sources.flatMap(({ each, when, key, value }) => [each, when, key, value]),
    ),
    ...rules.flatMap(expressionsOfRule),
  ]
}
