import { type ReactNode, useState } from "react"
import type { Message, Worded } from "../../src/base/message.ts"
import { sayOf } from "../../src/messages/language.ts"
import type { Finding } from "../../src/run/finding.ts"
import type { GoalResult, Grade, Judgement, Outcome, Process, Status } from "../../src/run/grade.ts"
import type { RunDocument } from "../../src/server/contract.ts"
import { Card } from "../ui/card.tsx"
import { answer, count, duration, joined, known, score } from "../ui/format.ts"
import { Prose } from "../ui/prose.tsx"
import { Table } from "../ui/table.tsx"
import { Badge, Mark, type Tone } from "../ui/verdict.tsx"
import { common, outcomes, processes, signs } from "../ui/words.ts"
import { CauseCard } from "./cause.tsx"
import { Value } from "./step-body.tsx"
import { StepLink } from "./step-link.tsx"
import { costOf } from "./step-words.ts"
import { kinds, standings, w } from "./words.ts"

const STATUS_TONES: Record<Status, Tone> = { pass: "good", fail: "bad", unknown: "none" }
const STANDING_TONES: Record<keyof typeof standings, Tone> = {
  met: "good",
  missed: "bad",
  unknown: "none",
  left_out: "none",
  skipped: "none",
}
const ENTRIES_AT_ONCE = 20

export function GradeCards({ run }: { run: RunDocument }): ReactNode {
  const { grade, judging, scores = [], context, metadata, vars } = run
  const { judgements = [] } = grade
  return (
    <>
      <CauseCard run={run} />
      <ProcessCard process={grade.process} />
      <OutcomeCard {...grade} />
      {grade.signs && (
        <Card title={w.signs} note={w.signsNote}>
          <Entries
            entries={grade.signs.map((sign) => ({ name: signs[sign.code], said: sign, steps: [sign.stepNumber] }))}
          />
        </Card>
      )}
      {judgements.length > 0 && (
        <Card title={w.judges} note={judging && sayOf(judging, judging.reason)}>
          <Entries entries={judgements.map(judgementEntry)} />
        </Card>
      )}
      {scores.length > 0 && (
        <Card title={w.scores}>
          <Entries
            entries={scores.map(({ name, value, label, comment }) => ({
              name,
              facts: joined(value !== undefined && score(value), label),
              said: comment ? { message: comment } : undefined,
            }))}
          />
        </Card>
      )}
      <SpendingCard run={run} />
      {(context || metadata || vars) && (
        <div className="card">
          <Value name={w.context} value={{ context, vars, metadata }} />
        </div>
      )}
    </>
  )
}

interface CardEntry {
  tone?: Tone
  /** It did not count. */
  plain?: boolean
  name: string
  facts?: string
  asked?: string
  said?: Message | Worded
  steps?: (number | undefined)[]
}

function Entries({ entries }: { entries: CardEntry[] }): ReactNode {
  const [shown, setShown] = useState(ENTRIES_AT_ONCE)
  if (entries.length === 0) return null
  return (
    <ul className="divided">
      {entries.slice(0, shown).map(({ tone, plain, name, facts, asked, said, steps = [] }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: entries may repeat, and never move.
        <li key={index} className="entry">
          {tone && <Mark tone={tone} plain={plain} />}
          <div>
            <p className="inline">
              <b>{name}</b>
              <span className="note">{facts}</span>
              {[...new Set(steps)].map((number) => (
                <StepLink key={number ?? 0} number={number} />
              ))}
            </p>
            {asked && <p className="note text">{asked}</p>}
            {said && <Prose of={said} />}
          </div>
        </li>
      ))}
      {entries.length > shown && (
        <li>
          <button type="button" className="button" onClick={() => setShown(shown * 5)}>
            {joined(common.showMore, count(entries.length - shown))}
          </button>
        </li>
      )}
    </ul>
  )
}

function ProcessCard({ process }: { process: Process }): ReactNode {
  const { status, findings, undecided = [], waiting = [], unchecked = [], applied } = process
  const faulted = new Set([...findings, ...undecided].map(({ rule }) => rule))
  const held = Object.keys(applied).filter((rule) => !faulted.has(rule))
  const entry = (finding: Finding, tone: Tone, facts: string): CardEntry => ({
    tone,
    name: finding.rule,
    facts: joined(finding.description, facts),
    said: finding,
    steps: [finding.stepNumber],
  })
  const entries: CardEntry[] = [
    ...findings.map((finding) => entry(finding, "warn", joined(finding.veto && common.veto))),
    ...undecided.map((finding) => entry(finding, "none", common.undecided)),
    ...waiting.map((name): CardEntry => ({ tone: "none", name, facts: w.waiting })),
    ...unchecked.map((message): CardEntry => ({ tone: "none", name: w.unchecked, said: { message } })),
  ]
  if (held.length > 0) entries.push({ tone: "good", name: w.held(held.length), asked: held.join(", ") })
  const badge = <Badge tone={status === "fail" ? "warn" : STATUS_TONES[status]}>{processes[status]}</Badge>
  return (
    <Card title={w.process} aside={badge} note={entries.length === 0 && w.noRule}>
      <Entries entries={entries} />
    </Card>
  )
}

const scoreOf = ({ score: value }: Pick<Outcome, "score">): string | false =>
  value !== undefined && w.score(score(value))

function goalEntry(goal: GoalResult): CardEntry {
  const { id, status, weight, veto, score, message, stepNumber } = goal
  const earned = score ?? { met: 1, missed: 0, unknown: undefined, left_out: undefined }[status]
  const facts = joined(
    standings[status],
    veto && common.veto,
    weight !== undefined && w.weight(weight),
    !veto && scoreOf({ score: earned }),
  )
  return {
    tone: STANDING_TONES[status],
    plain: status === "left_out",
    name: id,
    facts,
    said: message ? { ...goal, message } : undefined,
    steps: [stepNumber],
  }
}

function OutcomeCard({ outcome }: Grade): ReactNode {
  const { status, reason, beforeVeto, goals = [] } = outcome
  const entries = goals.map(goalEntry)
  const badge = <Badge tone={STATUS_TONES[status]}>{joined(outcomes[status], scoreOf(outcome))}</Badge>
  return (
    <Card
      title={w.outcome}
      aside={badge}
      note={
        beforeVeto
          ? joined(w.beforeVeto, outcomes[beforeVeto.status], scoreOf(beforeVeto))
          : goals.length === 0 && !reason && status !== "unknown" && w.recorded
      }
    >
      {reason && <Prose of={{ ...outcome, message: reason }} />}
      <Entries entries={entries} />
    </Card>
  )
}

function judgementEntry(judgement: Judgement): CardEntry {
  const { question, text, status, score, levels, model, reason, steps } = judgement
  const facts = joined(score === undefined ? standings[status] : answer(score, levels), model)
  return {
    tone: STANDING_TONES[status],
    plain: status === "skipped",
    name: question,
    facts,
    asked: text,
    said: reason ? { ...judgement, message: reason } : undefined,
    steps,
  }
}

function SpendingCard({ run: { rollup } }: { run: RunDocument }): ReactNode {
  const { parts, unpriced } = rollup
  if (!parts.some((part) => part.duration !== undefined || costOf(part))) return null
  const rows = parts.map((part) => ({
    key: `${part.kind} ${part.name}`,
    cells: [
      `${part.name ?? kinds[part.kind]}${(part.steps ?? 0) > 1 ? ` ×${part.steps}` : ""}`,
      known(part.duration, duration),
      costOf(part),
    ],
  }))
  return (
    <Card title={w.spent} note={unpriced && w.unpriced(unpriced.join(", "))}>
      <Table
        label={w.spent}
        texts={[w.part]}
        numbers={parts.some(costOf) ? [common.time, common.cost] : [common.time]}
        rows={rows}
      />
    </Card>
  )
}
