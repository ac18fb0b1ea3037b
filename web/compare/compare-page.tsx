import { say } from "../../src/messages/language.ts"
import "./compare.css"
import { ArrowLeftRight } from "lucide-react"
import { type ReactNode, useEffect, useMemo } from "react"
import { Link } from "react-router"
import { apiPaths } from "../../src/base/api-paths.ts"
import type { Comparison, ComparisonDocument, EvaluationHeading } from "../../src/server/contract.ts"
import type { PairedTest } from "../../src/stats/paired-test.ts"
import { paths } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { useAnswer, useAsksOutcomes, useEvaluation, useEvaluations, useRows } from "../data/queries.ts"
import { reportStart } from "../data/request.ts"
import { Card } from "../ui/card.tsx"
import { Select } from "../ui/controls.tsx"
import { dollars, duration, evaluationLabel, joined, percent, points, range, signed } from "../ui/format.ts"
import { PageHead } from "../ui/page-head.tsx"
import { Warnings } from "../ui/prose.tsx"
import { evaluationOptions } from "../ui/source-select.tsx"
import { Empty, Failed, Loaded, Loading, Notice } from "../ui/states.tsx"
import { Table } from "../ui/table.tsx"
import { Badge, GATE_TONES, type Tone } from "../ui/verdict.tsx"
import { common, gates } from "../ui/words.ts"
import { ByTag, Falls } from "./falls.tsx"
import { ModeChanges } from "./mode-changes.tsx"
import { type ComparedIds, Moves, PairList } from "./pair-list.tsx"
import { pairsOf } from "./pairs.ts"
import { figures, findings, w } from "./words.ts"

const TONES: Record<PairedTest["finding"], Tone> = { worse: "bad", better: "good", same: "info", too_few: "none" }

const barePoints = signed((share) => (100 * share).toFixed(1))

function Figures({ comparison }: { comparison: Comparison }): ReactNode {
  const tests = Object.entries(comparison.tests) as [keyof Comparison["tests"], PairedTest][]
  const rates = tests.map(([key, { before, after, difference, interval, finding, cases, p }]) => ({
    key,
    cells: [
      <span key="name" title={joined(common.cases(cases), p < 0.001 ? "p < 0.001" : `p = ${Number(p.toPrecision(2))}`)}>
        {figures[key]}
      </span>,
      percent(before),
      percent(after),
      <div key="change">
        <b>{signed(points)(difference)}</b>
        <p className="note">{range(interval, barePoints)}</p>
      </div>,
      <Badge key="finding" tone={TONES[finding]}>
        {findings[finding]}
      </Badge>,
    ],
  }))
  const spending = (["cost", "duration"] as const).flatMap((key) => {
    if (!comparison[key]) return []
    const { before, after } = comparison[key]
    const format = key === "cost" ? dollars : duration
    return { key, cells: [figures[key], format(before), format(after), signed(format)(after - before)] }
  })
  return (
    <Card title={w.figures} note={w.figuresNote}>
      <Table
        label={w.figures}
        texts={[w.figure]}
        numbers={[w.baseline, w.candidate, w.change, ""]}
        rows={[...rates, ...spending]}
      />
    </Card>
  )
}

export function ComparePage(): ReactNode {
  return (
    <Loaded query={useEvaluations()}>
      {({ evaluations }) => <Chosen evaluations={evaluations.filter(({ gate }) => gate)} />}
    </Loaded>
  )
}

/** The latest before it of the same name, and where there is one, of the same agent. */
function likelyBaseline(evaluations: EvaluationHeading[], candidate: string | undefined): string | undefined {
  const at = evaluations.findIndex(({ id }) => id === candidate)
  const [chosen, ...earlier] = at < 0 ? [] : evaluations.slice(at)
  const alike = earlier.filter(({ name }) => name === chosen?.name)
  return (alike.find(({ agent }) => agent === chosen?.agent) ?? alike[0])?.id
}

function Chosen({ evaluations }: { evaluations: EvaluationHeading[] }): ReactNode {
  const { view, change } = useView()
  const candidate = view.candidate ?? evaluations[0]?.id
  const baseline = view.baseline ?? likelyBaseline(evaluations, candidate)
  const query = useAnswer<ComparisonDocument>(candidate && baseline && apiPaths.comparison(candidate, baseline))
  // The address names what is shown, so that a link to it shows the same pair after more evaluations.
  useEffect(() => {
    if (view.candidate !== candidate || view.baseline !== baseline) change({ baseline, candidate })
  }, [view, baseline, candidate, change])
  // The list has only the newest, and a link may be older.
  const unlisted = [...new Set([candidate, baseline])].filter((id) => !evaluations.some((one) => one.id === id))
  const older = [useEvaluation(unlisted[0]).data, useEvaluation(unlisted[1]).data]
  const options = [
    ...evaluationOptions(evaluations),
    ...unlisted.flatMap((id, at): [string, string][] =>
      id ? [[id, older[at] ? evaluationLabel(older[at]) : id]] : [],
    ),
  ]
  const choose = (sides: { baseline?: string; candidate?: string }): void =>
    change({ baseline, candidate, from: undefined, to: undefined, kind: undefined, ...sides })
  if (!candidate || (!baseline && evaluations.length < 2)) {
    return (
      <>
        <PageHead title={common.compare} />
        <Empty
          title={w.tooFew}
          help={w.tooFewHelp}
          commands={["nofluke eval", "nofluke grade runs.jsonl --policy policy.yaml"]}
        />
      </>
    )
  }
  return (
    <>
      <PageHead title={common.compare}>
        <Select
          label={w.baseline}
          value={baseline}
          options={baseline ? options : [["", w.choose], ...options]}
          onChange={(baseline) => choose({ baseline })}
        />
        {baseline && !reportStart && (
          <Link className="quiet" title={w.swap} to={paths.compare(candidate, baseline)}>
            <ArrowLeftRight aria-hidden />
          </Link>
        )}
        <Select
          label={w.candidate}
          value={candidate}
          options={options}
          onChange={(candidate) => choose({ candidate })}
        />
      </PageHead>
      {baseline ? (
        <Loaded query={query}>
          {({ gate, comparison, warningDetails }) => (
            <>
              <Notice tone={GATE_TONES[gate.status]}>
                <p>
                  <b>{gates[gate.status]}</b> {gate.reasons.length > 0 && `· ${joined(...gate.reasonDetails.map(say))}`}
                </p>
              </Notice>
              <Warnings warnings={warningDetails} />
              {comparison && <Compared baseline={baseline} candidate={candidate} comparison={comparison} />}
            </>
          )}
        </Loaded>
      ) : (
        <Empty title={w.noBaseline} help={w.noBaselineHelp} />
      )}
    </>
  )
}

function Compared({ baseline, candidate, comparison }: ComparedIds & { comparison: Comparison }): ReactNode {
  const [before, after] = [useRows(baseline), useRows(candidate)]
  const whole = before.whole && after.whole
  const asksOutcomes = [useAsksOutcomes(baseline), useAsksOutcomes(candidate)].every(Boolean)
  const pairs = useMemo(
    () => whole && pairsOf(before.rows, after.rows, comparison.changes, asksOutcomes),
    [whole, before.rows, after.rows, comparison, asksOutcomes],
  )
  if (!pairs) return before.error ? <Failed {...before} /> : after.error ? <Failed {...after} /> : <Loading />
  return (
    <>
      {comparison.paired === 0 ? (
        <Notice tone="none">{w.noneShared}</Notice>
      ) : (
        <div className="compared">
          <Moves pairs={pairs} />
          <Figures comparison={comparison} />
        </div>
      )}
      <Falls groups={comparison.groups} />
      <ModeChanges modes={comparison.modes ?? []} baseline={baseline} candidate={candidate} />
      <PairList pairs={pairs} asksOutcomes={asksOutcomes} baseline={baseline} candidate={candidate} />
      {comparison.knownBad > 0 && <p className="note">{w.knownBad(comparison.knownBad)}</p>}
      <ByTag tags={comparison.tags} />
    </>
  )
}
