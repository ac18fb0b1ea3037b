import { Fragment, type ReactNode } from "react"
import { Link } from "react-router"
import type { Finding } from "../../src/run/finding.ts"
import type { GoalResult, Grade, Judgement, Outcome, Process, RunJudging, Sign, Status } from "../../src/run/grade.ts"
import type { RunDocument } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { Card } from "../ui/card.tsx"
import { answer, duration, joined, known, score } from "../ui/format.ts"
import { Fold, LongText } from "../ui/long-text.tsx"
import { Prose } from "../ui/prose.tsx"
import { Table } from "../ui/table.tsx"
import { Badge, type Tone } from "../ui/verdict.tsx"
import { common, outcomes, processes, signs } from "../ui/words.ts"
import { CauseCard } from "./cause.tsx"
import { type CardEntry, Entries } from "./entries.tsx"
import { FindingText, RuleLink } from "./finding-text.tsx"
import { GuardCard } from "./guard-card.tsx"
import { MissingCard } from "./missing-card.tsx"
import { Traceback, Value } from "./step-body.tsx"
import { costOf } from "./step-words.ts"
import { about, judgings, kinds, standings, w } from "./words.ts"

const STATUS_TONES: Record<Status, Tone> = { pass: "good", fail: "bad", unknown: "none" }
const STANDING_TONES: Record<keyof typeof standings, Tone> = {
  met: "good",
  missed: "bad",
  unknown: "none",
  left_out: "none",
  skipped: "none",
}
const JUDGING_TONES: Record<RunJudging["status"], Tone> = {
  judged: "good",
  skipped: "none",
  failed: "bad",
  waiting: "info",
  queued: "info",
}

export function GradeCards({ run }: { run: RunDocument }): ReactNode {
  const { grade, evaluation, scores = [] } = run
  // What is missing comes first, unless the run went wrong all the same.
  const isFaulty = grade.process.status === "fail" || grade.outcome.status !== "unknown"
  return (
    <>
      {!isFaulty && <MissingCard run={run} />}
      <CauseCard run={run} />
      <ProcessCard process={grade.process} evaluation={evaluation} />
      <GuardCard run={run} />
      <OutcomeCard {...grade} />
      {isFaulty && <MissingCard run={run} />}
      {grade.signs && (
        <Card title={w.signs} note={w.signsNote}>
          <Entries entries={grade.signs.map((sign) => signEntry(sign, evaluation))} />
        </Card>
      )}
      <JudgesCard run={run} />
      {scores.length > 0 && (
        <Card title={w.scores}>
          <Entries
            entries={scores.map(({ name, value, label, comment }) => ({
              name,
              facts: joined(value !== undefined && score(value), label),
              body: comment && <LongText text={comment} />,
            }))}
          />
        </Card>
      )}
      <SpendingCard run={run} />
      <AboutCard run={run} />
    </>
  )
}

function signEntry(sign: Sign, evaluation: string | undefined): CardEntry {
  return {
    name: signs[sign.code],
    steps: [sign.stepNumber],
    body: (
      <>
        <Prose of={sign} />
        <Link className="link note" to={paths.runs({ evaluation, sign: sign.code })}>
          {w.sameSign}
        </Link>
      </>
    ),
  }
}

function JudgesCard({
  run: {
    judging,
    grade: { judgements = [] },
  },
}: {
  run: RunDocument
}): ReactNode {
  if (!judging && judgements.length === 0) return null
  return (
    <Card
      title={w.judges}
      aside={judging && <Badge tone={JUDGING_TONES[judging.status]}>{judgings[judging.status]}</Badge>}
    >
      {judging && <Prose of={{ ...judging, message: judging.reason }} />}
      <Entries entries={judgements.map(judgementEntry)} />
    </Card>
  )
}

function AboutCard({ run }: { run: RunDocument }): ReactNode {
  const { evaluation, context, vars, metadata, origin } = run
  const linked = (filter: "service" | "agent" | "version" | "conversation", value: string | undefined): ReactNode =>
    evaluation === undefined &&
    value && (
      <Link className="link" to={paths.runs({ [filter]: value })}>
        {value}
      </Link>
    )
  const facts = Object.entries({
    service: linked("service", run.service),
    agent: linked("agent", run.agent) || run.agent,
    version: linked("version", run.version),
    conversation: linked("conversation", run.conversationId),
    tags: run.tags?.join(", "),
    revision: run.revision,
  } satisfies Record<keyof typeof about, ReactNode>).filter(([, value]) => value)
  const data = context || metadata || vars || origin
  if (facts.length === 0 && !data) return null
  return (
    <Card title={w.about}>
      {facts.length > 0 && (
        <dl className="facts">
          {facts.map(([name, value]) => (
            <Fragment key={name}>
              <dt>{about[name as keyof typeof about]}</dt>
              <dd>{value}</dd>
            </Fragment>
          ))}
        </dl>
      )}
      {data && <Value name={w.context} value={{ context, vars, metadata, origin }} />}
    </Card>
  )
}

function ProcessCard({ process, evaluation }: { process: Process; evaluation?: string }): ReactNode {
  const { status, findings, undecided = [], waiting = [], unchecked = [], applied } = process
  const faulted = new Set([...findings, ...undecided].map(({ rule }) => rule))
  const held = Object.keys(applied).filter((rule) => !faulted.has(rule))
  const entry = (finding: Finding, tone: Tone, facts: string): CardEntry => ({
    tone,
    name: tone === "warn" ? <RuleLink rule={finding.rule} evaluation={evaluation} /> : finding.rule,
    facts,
    body: <FindingText of={finding} />,
    steps: [finding.stepNumber],
  })
  const entries: CardEntry[] = [
    ...findings.map((finding) => entry(finding, "warn", joined(finding.veto && common.veto))),
    ...undecided.map((finding) => entry(finding, "none", common.undecided)),
    ...waiting.map((name): CardEntry => ({ tone: "none", name, facts: w.waiting })),
    ...unchecked.map((message): CardEntry => ({ tone: "none", name: w.unchecked, body: <LongText text={message} /> })),
  ]
  if (held.length > 0)
    entries.push({ tone: "good", name: w.held(held.length), body: <p className="note">{held.join(", ")}</p> })
  const badge = <Badge tone={status === "fail" ? "warn" : STATUS_TONES[status]}>{processes[status]}</Badge>
  return (
    <Card title={w.process} aside={badge} note={entries.length === 0 && (status === "pass" ? w.noRule : w.notGraded)}>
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
    body: (
      <>
        {message && <FindingText of={{ ...goal, message }} />}
        <Traceback text={goal.traceback} />
      </>
    ),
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
  const { question, text, status, score, levels, model, reason, steps, use, intent, agent } = judgement
  const asked = <p className="note text">{text}</p>
  const facts = joined(
    score === undefined ? standings[status] : answer(score, levels),
    status !== "skipped" && model,
    agent && w.agentJudge,
    intent,
  )
  return {
    tone: STANDING_TONES[status],
    plain: status === "skipped",
    name: question,
    facts,
    body: (
      <>
        {use === undefined && asked}
        {reason && <Prose of={{ ...judgement, message: reason }} />}
        {use !== undefined && (
          <div className="value">
            <Fold summary={w.asked}>{() => asked}</Fold>
          </div>
        )}
      </>
    ),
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
