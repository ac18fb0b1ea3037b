import { cached } from "../base/collections.ts"
import type { Message, Worded } from "../base/message.ts"
import { hasCode, message, text } from "../messages/message.ts"
import type { Finding } from "../run/finding.ts"
import type { Step } from "../run/run.ts"
import type { AgreementRead } from "./consent/consent.ts"
import { NoEvidence } from "./doubt.ts"
import type { MissingFact } from "./evidence/facts.ts"
import { describeCall, mask, maskMessage } from "./evidence/quote.ts"
import { isTrue, whyFailed } from "./expression.ts"
import type { Policy, Rule, RunState } from "./policy.ts"
import { similarName } from "./similar-name.ts"

/** How one rule that applied came out. Unless it was kept, `evidence` says why. */
export interface RuleCheck {
  rule: Rule
  status: "kept" | "broken" | "unknown"
  evidence: readonly Message[]
  /** What each call of `agreed` in it found. */
  agreements?: readonly AgreementRead[]
}

const NONE: readonly Message[] = []

const AWAITS_JUDGE = [message("rule_awaits_judge")]

/** Whether the rule applied, and no judge has answered yet. */
export function awaitsJudge({ evidence }: Pick<RuleCheck, "evidence">): boolean {
  return hasCode(evidence[0], "rule_awaits_judge")
}

/** Gives nothing when the rule does not apply. */
export function checkRule(rule: Rule, state: RunState): RuleCheck | undefined {
  const { consent } = state.history
  consent.beginRule()
  const check = decide(rule, state)
  const agreements = consent.endRule()
  return check && agreements ? { ...check, agreements } : check
}

function decide(rule: Rule, state: RunState): RuleCheck | undefined {
  let asking = "when"
  try {
    if (rule.when && !isTrue(rule.when, state.scope)) return undefined
    const { key, breach } = rule.condition
    if (!breach) return { rule, status: "unknown", evidence: AWAITS_JUDGE }
    asking = key
    const evidence = breach(rule, state)
    return evidence ? { rule, status: "broken", evidence } : { rule, status: "kept", evidence: NONE }
  } catch (error) {
    const reason = whyFailed(error)
    const why = error instanceof NoEvidence ? reason : message("not_evaluated", { key: asking, reason })
    return { rule, status: "unknown", evidence: [maskMessage(why, state)] }
  }
}

const similarCalls = new WeakMap<Policy, (tool: string) => RuleCheck[]>()

/** Gives, for a tool's name, an undecided check of each rule that names the tool in another way. */
export function similarCall(policy: Policy): (tool: string) => RuleCheck[] {
  const checksOf =
    similarCalls.get(policy) ??
    cached((tool) =>
      policy.rules.flatMap((rule): RuleCheck[] => {
        const name = rule.before === "*" ? undefined : similarName(tool, rule.before, policy.tools)
        if (name === undefined) return []
        const line = rule.condition.isBuiltIn
          ? `tools: { ${tool}: … }`
          : `before: [${[...rule.before, tool].join(", ")}]`
        return [{ rule, status: "unknown", evidence: [message("similar_tool", { tool, name, line })] }]
      }),
    )
  similarCalls.set(policy, checksOf)
  return checksOf
}

export interface StepCheck extends RuleCheck {
  step: Step
  stepNumber: number
}

export function findingOf({ rule, step, stepNumber, evidence }: StepCheck, state: RunState): Finding {
  const call = rule.at === "call" && step.kind === "tool" ? step : undefined
  const dated = evidence.map((one) => withLaterLearning(one, stepNumber, state))
  return {
    ...namesOf(rule, state),
    step: step.id,
    stepNumber,
    ...(call && { tool: mask(call.tool, state), call: describeCall(call, state) }),
    ...findingMessage(dated, state, rule.message),
    layer: rule.layer,
    ...(rule.veto && { veto: true }),
  }
}

/** How a finding names its rule. */
export function namesOf({ id, description }: Rule, state: RunState): Pick<Finding, "rule" | "description"> {
  return description ? { rule: id, description: mask(description, state) } : { rule: id }
}

/** What a finding says, without any secret that the run has shown by now. `advice` is the rule's own message. */
export function findingMessage(evidence: Message[], state: RunState, advice?: string): Message & Worded {
  const said = message("finding", { evidence })
  const { code, values } = maskMessage(said, state)
  const sentence = mask(text(said), state)
  if (!advice) return { message: sentence, code, values }
  const masked = mask(advice, state)
  return { message: `${sentence} ${masked}`, code, values: { ...values, advice: masked } }
}

function withLaterLearning({ lacked, ...one }: MissingFact, stepNumber: number, { history }: RunState): Message {
  const learnedAt = lacked && history.factStates.get(lacked.fact)?.entries.get(lacked.key)?.firstStep
  return learnedAt !== undefined && learnedAt > stepNumber ? { ...one, values: { ...one.values, learnedAt } } : one
}
