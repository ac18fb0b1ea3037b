import type { ReactNode } from "react"
import { Link } from "react-router"
import { DAY, dayOf } from "../../src/base/duration.ts"
import { amounts } from "../../src/messages/figures.ts"
import type { Money } from "../../src/run/run.ts"
import type { JudgeOverview, Overview } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { Card } from "../ui/card.tsx"
import { Chart } from "../ui/chart.tsx"
import { count, joined, roundPercent } from "../ui/format.ts"
import { Meter } from "../ui/meter.tsx"
import { Prose } from "../ui/prose.tsx"
import { Empty, Notice } from "../ui/states.tsx"
import { Headline } from "./section.tsx"
import { w } from "./words.ts"

export interface Signals extends Overview {
  judge: JudgeOverview & { model?: string; sample?: number; budget?: Money; currency?: string }
}

const DAYS_SHOWN = 14
const NEARLY_SPENT = 0.8

export function JudgeSpend({ judge }: Pick<Signals, "judge">): ReactNode {
  const { spending, unpriced = [], budget, model, sample, queued, overBudget, failing } = judge
  const currency = model ? judge.currency : spending[0]?.currency
  if (!model && !currency) {
    return (
      <Card title={w.spend}>
        <Empty
          title={w.noJudge}
          help={w.noJudgeHelp}
          commands={["nofluke estimate --runs-per-day 1000 --judge openai/gpt-4.1-mini"]}
        />
      </Card>
    )
  }
  const midnight = Date.now() - (Date.now() % DAY)
  const days = Array.from({ length: DAYS_SHOWN }, (_, index) => midnight - (DAYS_SHOWN - 1 - index) * DAY)
  const callsOn = (time: number): number =>
    [...spending, ...unpriced].reduce((sum, { day, calls }) => sum + (day === dayOf(time) ? calls : 0), 0)
  const spentOn = (time: number): number =>
    spending.find((one) => one.day === dayOf(time) && one.currency === currency)?.amount ?? 0
  const money = (amount: number): string => amounts({ [currency ?? ""]: amount })
  const share = budget && spentOn(midnight) / budget.amount
  // A budget that has been raised since is no longer spent.
  const isSpent = budget && overBudget && overBudget.budget >= budget.amount
  const uncounted = unpriced.find(({ day }) => day === dayOf(midnight))?.calls
  return (
    <Card
      title={w.spend}
      note={joined(
        model,
        sample !== undefined && w.sample(roundPercent(sample)),
        w.calls(callsOn(midnight)),
        queued > 0 && w.queued(queued),
      )}
    >
      {!model && <Notice tone="none">{w.judgeOff}</Notice>}
      {model && failing && (
        <Notice tone="bad">
          <b>{w.failing(failing.runs)}</b>
          {failing.reason && <Prose of={failing.reason} />}
          <Link className="link" to={paths.runs({ judging: "failed" })}>
            {w.listFailed}
          </Link>
        </Notice>
      )}
      {overBudget && (
        <Notice tone={isSpent ? "bad" : "warn"}>
          {isSpent && <b>{w.budgetSpent}</b>}
          <p>{w.overBudget(overBudget.runs)}</p>
          {isSpent && <p>{w.budgetHelp}</p>}
          <Link className="link" to={paths.runs({ judging: "missed" })}>
            {w.listMissed}
          </Link>
        </Notice>
      )}
      {currency ? (
        <Headline figure={money(spentOn(midnight))}>{budget ? w.ofBudget(money(budget.amount)) : w.today}</Headline>
      ) : (
        <Headline figure={w.costUnknown}>{w.noPrice}</Headline>
      )}
      {currency && uncounted ? <p className="note">{w.unpricedCalls(uncounted)}</p> : null}
      {share !== undefined && !isSpent && <Meter value={share} tone={share >= NEARLY_SPENT ? "warn" : undefined} />}
      {days.some((time) => callsOn(time) > 0) && (
        <Chart
          label={currency ? w.spend : w.callsByDay}
          kind="bars"
          at={days}
          series={[{ name: currency ? w.spend : w.callsByDay, values: days.map(currency ? spentOn : callsOn) }]}
          tick={(time) => dayOf(time).slice(5)}
          format={currency ? money : count}
          scale={currency ? money : w.calls}
          limit={budget?.amount}
        />
      )}
    </Card>
  )
}
