import type { ReactNode } from "react"
import type { Summary } from "../../src/server/contract.ts"
import type { Interval } from "../../src/stats/interval.ts"
import { lowestRates } from "../../src/stats/lowest-rates.ts"
import { Card } from "../ui/card.tsx"
import { Chart, LineLegend } from "../ui/chart.tsx"
import { percent, range, roundPercent } from "../ui/format.ts"
import { IntervalBar } from "../ui/meter.tsx"
import type { Series } from "../ui/series.ts"
import { Empty } from "../ui/states.tsx"
import { Mark, type Tone } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { trustNote } from "./judge.tsx"
import { w } from "./words.ts"

export function Rates({ summary }: { summary: Summary }): ReactNode {
  const { asked, scored, cases, partial, passRate, cleanPassRate, verdicts } = summary
  const { clean_pass = 0, lucky_pass = 0 } = verdicts
  if (!asked.outcome || passRate === undefined) return <NoRate title={w.rates} />
  // One case says nothing of the others that there could be.
  const ifSeveral = (interval?: Interval): Interval | undefined => (cases > 1 ? interval : undefined)
  const least = lowestRates(summary)
  const unscored = summary.runs - scored
  const notes = [
    w.basis(scored, cases),
    unscored > 0 && w.leavesOut(unscored),
    cases === 1 ? w.oneCase : (least.pass ?? least.clean) === undefined && w.bands,
    partial > 0 && w.partial(partial),
    trustNote(summary),
  ]
  return (
    <Card title={w.rates} note={w.sentences(notes)}>
      <div className="rates">
        <Rate
          name={common.passRate}
          rate={passRate}
          least={least.pass}
          unscored={unscored}
          interval={ifSeveral(summary.passRateInterval)}
          corrected={[summary.correctedPassRate, summary.correctedPassRateInterval]}
        />
        {cleanPassRate !== undefined && (
          <Rate
            name={common.cleanPassRate}
            tone="good"
            rate={cleanPassRate}
            least={least.clean}
            unscored={unscored}
            interval={ifSeveral(summary.cleanPassRateInterval)}
            corrected={[summary.correctedCleanPassRate, summary.correctedCleanPassRateInterval]}
          />
        )}
        {lucky_pass > 0 && (
          <b className="line warn toned">
            <Mark tone="warn" />
            {w.luck(percent(lucky_pass / (lucky_pass + clean_pass)))}
          </b>
        )}
      </div>
    </Card>
  )
}

function NoRate({ title }: { title: string }): ReactNode {
  return (
    <Card title={title}>
      <p className="empty muted">{w.noRate}</p>
    </Card>
  )
}

interface RateProps {
  name: string
  tone?: Tone
  rate: number
  /** How low it could be with the unscored runs. It takes the place of the interval, which leaves them out. */
  least?: number
  unscored: number
  interval?: Interval
  corrected: [rate?: number, interval?: Interval]
}

function Rate({
  name,
  tone,
  rate,
  least,
  unscored,
  interval,
  corrected: [corrected, correctedInterval],
}: RateProps): ReactNode {
  const doubt = least !== undefined && w.asLowAs(percent(least), unscored)
  return (
    <div className="rate">
      <span className="muted">{name}</span>
      <span className="line spread">
        <span className={doubt ? "figure warn toned" : "figure"}>{percent(rate)}</span>
        {interval && !doubt && <span className="note">{range(interval)}</span>}
      </span>
      <IntervalBar
        value={rate}
        interval={least === undefined ? interval : [least, rate]}
        tone={doubt ? "warn" : tone}
      />
      {doubt && <span className="note warn toned">{doubt}</span>}
      {corrected !== undefined && (
        <span className="note">
          {w.corrected} <b>{percent(corrected)}</b> {correctedInterval && `(${range(correctedInterval)})`}
        </span>
      )}
    </div>
  )
}

export function PassHatK({ summary, isSuite }: { summary: Summary; isSuite: boolean }): ReactNode {
  const { passHatK, cleanPassHatK } = summary
  if (!summary.asked.outcome || summary.scored === 0) return <NoRate title="pass^k" />
  if (passHatK.length < 2) {
    return (
      <Card title="pass^k">
        <Empty title={w.oneTrial} help={w.oneTrialHelp} commands={isSuite ? ["nofluke eval --trials 4"] : []} />
      </Card>
    )
  }
  const series: Series[] = [{ name: w.pass, values: passHatK }]
  if (cleanPassHatK) series.push({ name: w.clean, values: cleanPassHatK, tone: "good" })
  const at = passHatK.map((_, index) => index + 1)
  return (
    <Card
      title="pass^k"
      aside={<LineLegend series={series} />}
      note={w.sentences([w.passHatK, summary.runs > summary.scored && w.leavesOut(summary.runs - summary.scored)])}
    >
      <Chart
        label="pass^k"
        kind="lines"
        at={at}
        series={series}
        tick={(k) => `k=${k}`}
        format={percent}
        scale={roundPercent}
        top={1}
      />
    </Card>
  )
}
