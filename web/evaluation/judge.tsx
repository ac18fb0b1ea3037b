import { type ReactNode, useMemo } from "react"
import { amounts } from "../../src/messages/figures.ts"
import type { RunRow, Summary } from "../../src/server/contract.ts"
import { Card } from "../ui/card.tsx"
import { ABSENT, count, joined, percent, range } from "../ui/format.ts"
import { Fold } from "../ui/long-text.tsx"
import { Notice } from "../ui/states.tsx"
import { Table } from "../ui/table.tsx"
import { common } from "../ui/words.ts"
import { Facts } from "./facts.tsx"
import { reasonsIn } from "./reasons.ts"
import { Reasons } from "./unscored.tsx"
import { judgeWords as w } from "./words.ts"

type Question = NonNullable<Summary["questions"]>[number]

function correctedText({ calibration, correctedRate, correctedRateInterval = [0, 1] }: Question): string {
  if (correctedRate !== undefined) return `${percent(correctedRate)} (${range(correctedRateInterval)})`
  return { calibrated: ABSENT, uncalibrated: w.uncalibrated, chance: w.chance }[calibration?.status ?? "uncalibrated"]
}

/** How far the judge can be trusted, as a line for the rates that rest on it. */
export function trustNote({ questions = [], correctedPassRate, correctedCleanPassRate }: Summary): string | undefined {
  const statuses = questions.flatMap(({ met, missed, calibration }) =>
    met + missed > 0 ? (calibration?.status ?? "uncalibrated") : [],
  )
  if (statuses.includes("chance")) return w.chanceNote
  if (statuses.includes("uncalibrated")) return w.uncalibratedNote
  if ((correctedPassRate ?? correctedCleanPassRate) !== undefined) return w.correctedNote
  return statuses.length > 1 ? w.severalNote : undefined
}

function workOf(work: NonNullable<Summary["judge"]>): [string, string | false | undefined][] {
  const { calls, spared, cached, escalated, agentCalls, callsSaved, usage, cost, saved, unpriced } = work
  const money = (sums: Record<string, number>): string => amounts(sums) || amounts({ USD: 0 })
  const price = cost ? money(cost) : unpriced ? w.noPrice(unpriced.join(", ")) : calls > 0 ? w.noTokens : w.nothingPaid
  return [
    [w.asked, w.took(work.questions, calls)],
    [common.cost, joined(price, usage && w.tokens(usage.input + usage.output))],
    [w.agentJudge, escalated > 0 && w.took(escalated, agentCalls)],
    [w.saved, callsSaved > 0 && joined(w.savedBy(callsSaved, spared, cached), saved && w.about(money(saved)))],
  ]
}

interface Props {
  evaluation: string
  summary: Summary
  rows: RunRow[]
}

export function JudgeCard({ evaluation, summary, rows }: Props): ReactNode {
  const reasons = useMemo(
    () => reasonsIn(rows, ({ unanswered }) => (unanswered ? [{ reason: unanswered }] : [])),
    [rows],
  )
  const { judge, questions = [] } = summary
  if (questions.length === 0 && !judge?.questions) return null
  const unanswered = reasons.reduce((sum, { rows }) => sum + rows.size, 0)
  const columns = (["met", "missed", "partial", "unknown", "skipped"] as const).filter(
    (column) => column === "met" || column === "missed" || questions.some((one) => one[column] > 0),
  )
  const intents = questions.flatMap(({ intents = {} }) => Object.entries(intents)).sort(([, a], [, b]) => b - a)
  return (
    <Card
      title={w.title}
      aside={judge && <span className="muted">{judge.model}</span>}
      note={questions.length > 0 && w.note}
    >
      {judge && judge.failedAttempts > 0 && <Notice tone="warn">{w.failed(judge.failedAttempts)}</Notice>}
      {unanswered > 0 && (
        <Notice tone="warn">
          <Fold summary={w.unanswered(unanswered)}>{() => <Reasons evaluation={evaluation} reasons={reasons} />}</Fold>
        </Notice>
      )}
      {questions.length > 0 && (
        <Table
          label={w.title}
          texts={[common.question]}
          numbers={[...columns.map((column) => w[column]), w.corrected]}
          rows={questions.map((one) => ({
            key: `${one.of} ${one.question} ${one.version} ${one.model}`,
            cells: [
              <span key="name">
                {one.question} <span className="note">{one.version}</span>
              </span>,
              ...columns.map((column) => count(one[column])),
              correctedText(one),
            ],
          }))}
        />
      )}
      <Facts
        facts={[
          ...(judge?.questions ? workOf(judge) : []),
          [w.intents, joined(...intents.map(([intent, runs]) => `${intent} ${count(runs)}`))],
        ]}
      />
    </Card>
  )
}
