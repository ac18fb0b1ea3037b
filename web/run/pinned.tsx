import type { ReactNode } from "react"
import type { Worded } from "../../src/base/message.ts"
import { messageIn } from "../../src/messages/message.ts"
import { repeats } from "../../src/messages/values.ts"
import type { Finding, KnownFact } from "../../src/run/finding.ts"
import type { Cause, GoalResult, Retry, Sign } from "../../src/run/grade.ts"
import type { RunDocument } from "../../src/server/contract.ts"
import { joined } from "../ui/format.ts"
import { Prose } from "../ui/prose.tsx"
import { Notice } from "../ui/states.tsx"
import type { Tone } from "../ui/verdict.tsx"
import { bases, causes, common, layers, signs as signNames } from "../ui/words.ts"
import { ValueSource } from "./cause.tsx"
import { FindingText, RuleLink } from "./finding-text.tsx"
import { Knowledge } from "./knowledge.tsx"
import { retries, w } from "./words.ts"

/** What the grade says of one step. */
export interface Pin {
  run: Pick<RunDocument, "evaluation" | "steps">
  findings: Finding[]
  undecided: Finding[]
  goals: GoalResult[]
  signs: Sign[]
  facts?: KnownFact[]
  retry?: Retry
  cause?: Cause
}

/** By step number. What is about no step is under 0. */
export type Pins = ReadonlyMap<number, Pin>

export function pinsOf(run: RunDocument): Pins {
  const { grade, cause = grade.cause } = run
  const pins = new Map<number, Pin>()
  const at = ({ stepNumber = 0 }: { stepNumber?: number }): Pin => {
    const pin = pins.get(stepNumber) ?? { run, findings: [], undecided: [], goals: [], signs: [] }
    pins.set(stepNumber, pin)
    return pin
  }
  const { process, outcome, knowledge = [], retries = [], signs = [] } = grade
  for (const finding of process.findings) at(finding).findings.push(finding)
  for (const finding of process.undecided ?? []) at(finding).undecided.push(finding)
  for (const goal of outcome.goals ?? []) if (goal.status === "missed") at(goal).goals.push(goal)
  for (const known of knowledge) at(known).facts = known.facts
  for (const retry of retries) at(retry).retry = retry
  for (const sign of signs) at(sign).signs.push(sign)
  if (cause) at(cause).cause = cause
  return pins
}

const RETRY_TONES: Record<keyof typeof retries, Tone> = { retry: "good", fail: "info", reconcile: "bad" }

/** A cause may repeat the finding, goal or sign that it rests on. */
function isNews(cause: Cause, shown: readonly (Finding | GoalResult | Sign)[]): boolean {
  const whole = messageIn(cause, cause.message)
  return !shown.some((one) => one.message && repeats(whole, messageIn(one, one.message)))
}

export function Pinned({ pin }: { pin: Pin | undefined }): ReactNode {
  if (!pin) return null
  const { run, findings, undecided, goals, signs, facts, retry, cause } = pin
  const knowledge = facts && <Knowledge facts={facts} findings={[...findings, ...undecided]} steps={run.steps} />
  return (
    <div className="stack tight pinned" tabIndex={-1}>
      {findings.length > 0 && (
        <Notice tone="warn">
          {findings.map((finding) => (
            <div key={`${finding.rule} ${finding.message}`}>
              <p className="inline">
                <b>
                  {w.broke} <RuleLink rule={finding.rule} evaluation={run.evaluation} />
                </b>
                {finding.veto && <span className="tag bad">{common.veto}</span>}
                <span className="note">{layers[finding.layer]}</span>
              </p>
              <FindingText of={finding} />
            </div>
          ))}
          {knowledge}
        </Notice>
      )}
      {undecided.map((one) => (
        <Remark key={`${one.rule} ${one.message}`} tone="none" title={`${w.undecided} ${one.rule}`} of={one} />
      ))}
      {findings.length === 0 && knowledge}
      {goals.map((goal) => (
        <Remark key={goal.id} tone="bad" title={`${w.missed} ${goal.id}`} of={{ message: "", ...goal }} />
      ))}
      {retry && (
        <Remark
          tone={RETRY_TONES[retry.action]}
          title={retries[retry.action]}
          of={{ ...retry, message: retry.reason }}
        />
      )}
      {signs.map((sign) => (
        <Remark
          key={`${sign.code} ${sign.message}`}
          tone="none"
          title={joined(w.sign, signNames[sign.code])}
          of={sign}
        />
      ))}
      {cause &&
        !(cause.basis === "rule" && findings.length > 0) &&
        isNews(cause, [...findings, ...goals, ...signs]) && (
          <Notice tone="info">
            <b>{joined(w.cause, causes[cause.kind], cause.basis === "judge" && bases.judge)}</b>
            <Prose of={cause} />
            <ValueSource cause={cause} />
          </Notice>
        )}
    </div>
  )
}

function Remark({ tone, title, of }: { tone: Tone; title: string; of: Worded }): ReactNode {
  return (
    <Notice tone={tone}>
      <b>{title}</b>
      <FindingText of={of} />
    </Notice>
  )
}
