import { ArrowRight } from "lucide-react"
import type { ReactNode } from "react"
import { Link } from "react-router"
import { say } from "../../src/messages/language.ts"
import type { Preview, PreviewedRun } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { Bars, ruleBar } from "../ui/bars.tsx"
import { Card } from "../ui/card.tsx"
import { Tabs } from "../ui/controls.tsx"
import { FilterChips } from "../ui/filter-chips.tsx"
import { count, joined, runLabel } from "../ui/format.ts"
import { LongList } from "../ui/long-list.tsx"
import { Prose, RuleTags, Warnings } from "../ui/prose.tsx"
import { Empty, Notice } from "../ui/states.tsx"
import { Glyph } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { w } from "./words.ts"

const LISTS = {
  flagged: ({ findings }: PreviewedRun): boolean => findings.length > 0,
  newly: ({ findings, wasBroken }: PreviewedRun): boolean => findings.length > 0 && !wasBroken,
  cleared: ({ findings }: PreviewedRun): boolean => findings.length === 0,
}

export function PreviewResult({
  preview,
  evaluation,
  tryAll,
}: {
  preview: Preview
  evaluation?: string
  tryAll?(): void
}): ReactNode {
  const { mistakes, warningDetails, rules, tried, total, changed } = preview
  if (mistakes) {
    return (
      <Notice tone="bad" alert>
        <b>{w.mistakes}</b>
        <Prose
          of={mistakes.map(({ line, ...mistake }) => ({
            message: joined(line !== undefined && w.line(line), say(mistake)),
          }))}
        />
      </Notice>
    )
  }
  if (total === 0) {
    return (
      <div className="card">
        <Empty title={w.noRuns} help={w.noRunsHelp} commands={["npx nofluke grade runs.jsonl"]} />
      </div>
    )
  }
  const bars = rules.map((rule) => ruleBar(rule, rule.judge ? w.needsJudge : undefined))
  const progress = (
    <span className="inline note" role="status">
      {w.tried(tried, total)}
      {tryAll && (
        <button type="button" className="button" onClick={tryAll}>
          {w.tryAll}
        </button>
      )}
    </span>
  )
  return (
    <>
      <Card title={w.rules} aside={progress} note={rules.length > 0 ? w.rulesNote : w.noRules} className="tried-rules">
        <Bars bars={bars} tone="warn" />
      </Card>
      <Warnings warnings={warningDetails} />
      <Flagged runs={changed} evaluation={evaluation} />
    </>
  )
}

function Flagged({ runs, evaluation }: { runs: PreviewedRun[]; evaluation?: string }): ReactNode {
  const { view, linkTo } = useView()
  const names = Object.keys(LISTS) as (keyof typeof LISTS)[]
  const chosen = names.find((name) => name === view.list) ?? "flagged"
  const ofRule = view.rule ? runs.filter(({ findings }) => findings.some(({ rule }) => rule === view.rule)) : runs
  const shown = ofRule.filter(LISTS[chosen])
  const tabs = names.map((name) => ({
    name: `${w[name]} ${count(ofRule.filter(LISTS[name]).length)}`,
    to: linkTo({ list: name }),
    on: name === chosen,
  }))
  return (
    <div className="card fills">
      <header>
        <Tabs label={common.allRuns} tabs={tabs} />
        <FilterChips names={{ rule: common.broke }} />
      </header>
      {shown.length === 0 ? (
        <p className="empty muted">{w.noneFlagged}</p>
      ) : (
        <LongList items={shown} label={common.allRuns} height={54} wholeUpTo={30}>
          {(run) => {
            const finding = run.findings.find(({ rule }) => rule === view.rule) ?? run.findings[0]
            return (
              <Link className="flagged" to={paths.run({ id: run.id, evaluation })} data-run={run.id}>
                <span className="line">
                  <Glyph verdict={run.before} named />
                  {run.after !== run.before && (
                    <>
                      <ArrowRight aria-hidden />
                      <Glyph verdict={run.after} named />
                    </>
                  )}
                  <span className="clip">{run.case === undefined ? (run.input ?? run.id) : runLabel(run)}</span>
                  <RuleTags rules={[...new Set(run.findings.map(({ rule }) => rule))]} />
                </span>
                <span className="note clip" title={finding && say(finding)}>
                  {finding ? say(finding) : run.undecided ? w.unsure : w.cleared}
                </span>
              </Link>
            )
          }}
        </LongList>
      )}
    </div>
  )
}
