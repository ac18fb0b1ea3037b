import type * as z from "zod"
import type { Path } from "../../base/mistakes.ts"
import type { Layer } from "../../run/layer.ts"
import type { Compiler } from "../compiler.ts"
import type { Condition, Rule } from "../policy.ts"
import type { Variable } from "../scope.ts"

/** The rule in which a condition is written. */
interface RuleSite extends Pick<Rule, "at"> {
  compiler: Compiler
  /** Of the rule, and of the kind's key in it. */
  path: Path
  keyPath: Path
  /** What an expression can read there. */
  variables: readonly Variable[]
  /** As the user gave them. */
  layer?: Layer
  otherwise?: Rule["otherwise"]
}

/** A kind of rule. `Written` is what a user writes under its key. */
export interface RuleKind<Written> {
  shape: z.ZodType<unknown, Written>
  /** Where it can stand: only with `before`, or only on the finished run. Without this, anywhere. */
  only?: "calls" | "finished run"
  /** A rule with neither `before` nor `at` is at the end. */
  atEndByDefault?: true
  /** When it is checked, where what is written decides that. A rule may only narrow such a `before` to some tools. */
  moment?(written: Written): { before: "*" } | { at: "reply" | "end" }
  /** Gives nothing after a mistake, which it tells the compiler. */
  compile(written: Written, site: RuleSite): Omit<Condition, "key"> | undefined
}
