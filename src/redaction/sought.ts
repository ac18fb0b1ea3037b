import { secretsIn } from "../grade/replay.ts"
import { argumentsOf, walk } from "../policy/cel/syntax.ts"
import { Engine } from "../policy/engine.ts"
import { noteSecrets } from "../policy/evidence/quote.ts"
import type { Expression } from "../policy/expression.ts"
import { textsIn } from "../policy/functions/leaks.ts"
import { Moment } from "../policy/moment.ts"
import type { Policy } from "../policy/policy.ts"

/** What a policy spells out for `leaks` and `regex` to look for. */
export interface Sought {
  secrets: string[]
  patterns: string[]
}

export function soughtBy(policy: Policy): Sought {
  const { history } = new Engine(policy)
  noteSecrets({ policy, history, scope: new Moment(history, {}) })
  const checked = policy.rules.flatMap(({ condition }) =>
    condition.kind === "check" ? textsIn(secretsIn(condition.check, { id: "", steps: [] })) : [],
  )
  const patterns = expressionsOf(policy).flatMap((expression) =>
    (expression?.ast ? [...walk(expression.ast)] : []).flatMap(([node]) => {
      const pattern = argumentsOf(node, "regex")?.[1]
      return pattern?.op === "value" && typeof pattern.args === "string" ? [pattern.args] : []
    }),
  )
  const secrets = [...history.secrets, ...checked].filter((secret) => secret.trim() !== "")
  return { secrets: [...new Set(secrets)], patterns: [...new Set(patterns)] }
}

function expressionsOf({ toolFailed, toolRefused, facts, rules }: Policy): (Expression | undefined)[] {
  return [
    toolFailed,
    toolRefused,
    ...[...facts.values()].flatMap(({ sources }) =>
      sources.flatMap(({ each, when, key, value }) => [each, when, key, value]),
    ),
    ...rules.flatMap(({ when, condition }) => [when, "expression" in condition ? condition.expression : undefined]),
  ]
}
