import type { Message } from "../../base/message.ts"
import { describeShape, keyOfKind, shapeOf } from "../../grade/causes/shape.ts"
import { playRun } from "../../grade/play.ts"
import { message, type Values } from "../../messages/message.ts"
import type { Policy } from "../../policy/policy.ts"
import type { GradedRun } from "../../store/runs/graded-run.ts"
import { wordSet } from "../../suite/playback/similar-call.ts"
import { breachesIn } from "../cases/breaches.ts"
import { goalIds } from "../cases/expectations.ts"

/** What near-duplicates have in common. */
export interface RunKind {
  key: string
  /** The start of a case's id. */
  label: string
  description: string
  /** What the description says, as data, for showing it in another language. */
  descriptionDetails: Message
  /** With no call or check to go by, only what was asked tells two runs of one key apart. */
  opening?: ReadonlySet<string>
}

/**
 * Ids, wording and the route taken do not count, and neither does anything personal: the key is committed. It is a hash
 * of the description, whose words are so a part of the file's format, and can never change or be translated.
 */
export function runKind({ run, result: grade, cause = grade.cause }: GradedRun, policy: Policy): RunKind {
  const { findings } = grade.process
  const missed = goalIds("missed", grade).sort()
  // To act on what has expired is another mistake than never to have looked.
  const breaches = new Map(
    breachesIn(run, grade, policy).map(({ finding: { rule, tool }, expired }) => [
      `${rule}${tool ? ` at ${tool}` : ""}${expired ? ", on a fact that had expired" : ""}`,
      { rule, tool, expired: Boolean(expired) },
    ]),
  )
  const broken = [...breaches.keys()].sort()
  const kind = (
    label: string,
    description: string,
    parts: Values<"promoted_kind">["parts"],
    ...more: unknown[]
  ): RunKind => ({
    key: keyOfKind(description, ...more),
    label: label
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .slice(0, 40)
      .replace(/^-|-$/g, "")
      .toLowerCase(),
    description,
    descriptionDetails: message("promoted_kind", { description, parts }),
  })
  const faults = [...broken.map((text) => `Broke ${text}.`), ...missed.map((id) => `Missed "${id}".`)].join(" ")
  if (broken.length > 0) return kind(findings[0]?.rule ?? "", faults, { broken: [...breaches.values()], missed })

  const shape = shapeOf(playRun(run, policy), grade)
  const { actions, hasCalls, intent } = shape
  const did = describeShape(shape)
  if (missed.length > 0) return kind(missed[0] ?? "", `${faults} ${did}`, { missed, actions, hasCalls }, intent)
  if (run.error)
    return kind(run.error.kind, `Ended early (${run.error.kind}). ${did}`, { ended: run.error.kind, actions, hasCalls })
  const { basis, mode } = cause ?? {}
  if (mode && basis && basis !== "record") return kind(mode, `Failed with ${mode}.`, { mode })
  const [label, start] = grade.outcome.status === "fail" ? ["failed", "Failed."] : ["good", "A good run."]
  const opening = !hasCalls && intent === undefined ? wordSet(run.input ?? "") : undefined
  return { ...kind(label, `${start} ${did}`, { isGood: label === "good", actions, hasCalls }, intent), opening }
}
