import * as z from "zod"
import { DURATION, parseDuration } from "../../base/duration.ts"
import { canonicalJson } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import type { ToolStep } from "../../run/run.ts"
import { keyText } from "../cel/values.ts"
import { ExpressionError, NoEvidence, unlessItFails } from "../doubt.ts"
import { isTrue } from "../expression.ts"
import { decimalOf } from "../functions/decimal.ts"
import { clear, comparable, redactedIn } from "../hidden.ts"
import type { Issued } from "../history.ts"
import { amountText, ONE, toAmount } from "../limits/amount.ts"
import type { Limit, Share, Use, Used } from "../limits/usage.ts"
import type { Rule, RunState } from "../policy.ts"
import { expressionShape, saying } from "../shapes.ts"
import { valueIdentity } from "../tools.ts"
import type { RuleKind } from "./kind.ts"

const NOT_A_TIME = saying(message("must_be_window"))

const shape = z
  .strictObject({
    max: z.number().min(0).describe("The most calls, or with `sum` the highest total."),
    sum: expressionShape
      .describe("What each call adds, such as args.amount. Without it, calls are counted.")
      .optional(),
    per: expressionShape
      .describe("A key, such as context.userId. Each value has its own limit, across conversations.")
      .optional(),
    within: z
      .string(NOT_A_TIME)
      .regex(DURATION, NOT_A_TIME)
      .describe("How long a call counts, such as 24h, across conversations.")
      .optional(),
  })
  .describe("A highest count or sum: in one conversation, or with `per` or `within` across them.")

export const LIMIT: RuleKind<z.input<typeof shape>> = {
  shape,
  only: "calls",
  compile({ max, within, ...written }, { compiler, keyPath, variables }) {
    const [sum, per] = (["sum", "per"] as const).map((key) =>
      compiler.expression([...keyPath, key], written[key], variables),
    )
    const withinMs = within === undefined ? undefined : parseDuration(within)
    if (withinMs === 0) compiler.mistake([...keyPath, "within"], message("mistake_no_time"))
    if (written.sum === undefined && !Number.isInteger(max))
      compiler.mistake([...keyPath, "max"], message("mistake_count_not_whole"))
    const isShared = per !== undefined || within !== undefined
    const limit: Limit = { max: toAmount(max) as bigint, sum, per, withinMs, isShared }
    const terms = { ...(sum && { sum: sum.shown }), ...(per && { per: per.shown }), ...(within && { within }) }
    const shown = Object.entries({ max, ...terms }).map(([key, value]) => `${key}: ${value}`)
    return {
      shown: `{ ${shown.join(", ")} }`,
      limit,
      breach: (rule, state) => exceeds(rule, limit, { max: amountText(limit.max), ...terms }, state),
      onCall: (rule, call, state) => takeShare(rule, limit, call, state),
    }
  },
}

export function keyOf({ per }: Limit, { scope, history: { hidden } }: RunState): string {
  if (!per) return ""
  const value = per.run(scope)
  if ([value].flat().some((part) => part === undefined || part === null))
    throw new ExpressionError(message("quota_key_missing", { per: per.shown }))
  const identity = (part: unknown): string => {
    // A key must be the same in a run in which nothing was redacted.
    if (!hidden || redactedIn(part).length === 0) return valueIdentity(part)
    const text = keyText(part)
    return valueIdentity(text === undefined ? comparable(part, hidden) : hidden.identity(text))
  }
  return Array.isArray(value) ? `[${value.map(identity).join()}]` : identity(value)
}

function amountOf({ sum }: Limit, { scope, history }: RunState): bigint {
  if (!sum) return ONE
  const value = clear(sum.run(scope), history.hidden)
  const amount = toAmount(value) ?? toAmount(decimalOf(value))
  if (amount === undefined) throw new ExpressionError(message("quota_amount_unread", { sum: sum.shown }))
  return amount
}

/**
 * A second call is the same operation where the service will do only one of them: both have one idempotency key, or the
 * tool is `idempotent` and the first failed. A repeat of any other call may take effect twice, and counts twice.
 */
function retryOf(
  { rule, key, amount }: Pick<Use, "rule" | "key" | "amount">,
  idempotencyKey: string | undefined,
  { policy, history, scope }: RunState,
): { name?: string; earlier?: Use } {
  if (idempotencyKey === undefined && !policy.tools?.get(scope.tool)?.idempotent) return {}
  const args = unlessItFails(() => canonicalJson(scope.args))
  if (args === undefined) return {}
  const name = [rule, key, amount, idempotencyKey, scope.tool, args].join("\0")
  const earlier = history.usage.named(name)
  const isRetry = idempotencyKey !== undefined || earlier?.calls.every(({ failure }) => failure)
  return { name, earlier: isRetry ? earlier : undefined }
}

const NOTHING: Used = { least: 0n, most: 0n }

/** The evidence holds no key, and a guard's holds no total of other conversations, as the model reads it. */
function exceeds(
  rule: Rule,
  limit: Limit,
  terms: { max: string; sum?: string; per?: string; within?: string },
  state: RunState,
): Message[] | undefined {
  const { usage, missing, mixed } = state.history
  const { time, idempotencyKey } = usage.inHand
  const share: Share = { rule: rule.id, limit, key: keyOf(limit, state), amount: amountOf(limit, state), time }
  if (retryOf(share, idempotencyKey, state).earlier) return undefined
  const room = limit.max - share.amount
  if (limit.isShared && usage.keeper)
    return usage.keeper.used(share) > room ? [message("quota_exceeded", terms)] : undefined

  const others = (limit.isShared && usage.elsewhere?.(share)) || NOTHING
  const isUntimed = limit.withinMs !== undefined && time === undefined
  if (!isUntimed && !missing.calls && others.most !== undefined && usage.isWithin(share, room - others.most))
    return undefined
  const own = usage.used(share)
  const least = own.least + others.least
  if (least > room) {
    if (mixed && others.least <= room) throw new NoEvidence(mixed)
    const isExact = own.most === own.least && others.most === others.least
    const total = { total: amountText(least + share.amount), ...(!isExact && { orMore: true }) }
    const isPrivate = limit.sum?.reads("context")
    const elsewhere = others.least > 0n && { elsewhere: amountText(others.least) }
    return [message("quota_exceeded", { ...terms, ...(!isPrivate && { ...total, ...elsewhere }) })]
  }
  if (isUntimed) throw new NoEvidence(message("quota_untimed", { within: terms.within as string }))
  if (missing.calls) throw new NoEvidence(missing.calls)
  if (own.most !== undefined && others.most !== undefined && own.most + others.most <= room) return undefined
  throw new NoEvidence(message("quota_may_be_exceeded", { ...terms, reason: (own.doubt ?? others.doubt) as Message }))
}

/** A guard puts its decision on a call before the call is observed. */
function wasStopped({ status, guard }: ToolStep): boolean {
  return status === "denied" || status === "held" || (!guard?.shadow && (guard?.action ?? "allow") !== "allow")
}

/** A call takes its share when it is issued, so that a sibling in a parallel batch finds it taken. */
function takeShare(rule: Rule, limit: Limit, issued: Issued, state: RunState): void {
  const { call } = issued
  const { history, scope } = state
  const { when } = rule
  if (wasStopped(call)) return
  const applies = when ? unlessItFails(() => isTrue(when, scope)) : true
  if (applies === false) return
  const use: Use = {
    rule: rule.id,
    limit,
    key: unlessItFails(() => keyOf(limit, state)),
    amount: unlessItFails(() => amountOf(limit, state)),
    time: history.timeOf(call.start),
    first: issued,
    share: call.guard?.share,
    calls: [],
    ...(applies === undefined && { mayNotApply: true }),
  }
  const { name, earlier } = retryOf(use, call.guard?.idempotencyKey, state)
  if (earlier) history.usage.join(earlier, issued)
  else history.usage.take(use, name)
}
