import { ArrowRight } from "lucide-react"
import type { ReactNode } from "react"
import { Link } from "react-router"
import { groupBy } from "../../src/base/collections.ts"
import { say } from "../../src/messages/language.ts"
import type { Preview, PreviewedRun } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { type Bar, Bars, ruleBar } from "../ui/bars.tsx"
import { Card } from "../ui/card.tsx"
import { Tabs } from "../ui/controls.tsx"
import { FilterChips } from "../ui/filter-chips.tsx"
import { count, joined, runLabel } from "../ui/format.ts"
import { LongList } from "../ui/long-list.tsx"
import { Prose, Warnings } from "../ui/prose.tsx"
import { Empty, Notice } from "../ui/states.tsx"
import { Glyph } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { w } from "./words.ts"

const LISTS = {
  flagged: ({ changed }: Preview) => changed.filter(({ findings }) => findings.length > 0),
  newly: ({ changed }: Preview) => changed.filter(({ findings, wasBroken }) => findings.length > 0 && !wasBroken),
  cleared: ({ changed }: Preview) => changed.filter(({ findings }) => findings.length === 0),
  undecided: ({ undecided }: Preview) => undecided,
}

type ListName = keyof typeof LISTS

/** Beyond this many, the rules' own lines and the list tell of the rest. */
const RULES_EXPLAINED = 3

export function Mistakes({ mistakes }: Required<Pick<Preview, "mistakes">>): ReactNode {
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

function barOf(rule: Preview["rules"][number]): Bar {
  const why = rule.judge ? w.needsJudge : undefined
  if (rule.waiting === 0) return ruleBar(rule, why)
  const undecided = rule.undecided > 0 && joined(common.undecidedIn(rule.undecided), why)
  return { ...ruleBar(rule), remark: joined(rule.description, undecided, w.waits(rule.waiting)) }
}

function WhyUndecided({ preview: { rules, undecided } }: { preview: Preview }): ReactNode {
  const { linkTo } = useView()
  const worst = rules.filter((rule) => rule.undecided > 0 && !rule.judge).sort((a, b) => b.undecided - a.undecided)
  return worst.slice(0, RULES_EXPLAINED).map(({ id, undecided: number }) => {
    const reasons = undecided.flatMap(({ reasons }) => reasons.filter(({ rule }) => rule === id))
    const [[commonest] = []] = [...groupBy(reasons, ({ message }) => message).values()].sort(
      (a, b) => b.length - a.length,
    )
    return (
      <Notice key={id} tone="none">
        <p className="inline why-undecided">
          <b>{w.whyUndecided(id, number)}</b>
          <Link to={linkTo({ list: "undecided", rule: id })} preventScrollReset>
            {w.seeThem}
          </Link>
        </p>
        {commonest && <Prose of={commonest} />}
      </Notice>
    )
  })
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
  const { mistakes, warningDetails, rules, tried, total } = preview
  if (mistakes) return <Mistakes mistakes={mistakes} />
  if (total === 0) {
    return (
      <div className="card">
        <Empty title={w.noRuns} help={w.noRunsHelp} commands={["nofluke grade runs.jsonl"]} />
      </div>
    )
  }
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
        <Bars bars={rules.map(barOf)} tone="warn" />
      </Card>
      <Warnings warnings={warningDetails} />
      <WhyUndecided preview={preview} />
      <Flagged preview={preview} evaluation={evaluation} />
    </>
  )
}

function Flagged({ preview, evaluation }: { preview: Preview; evaluation?: string }): ReactNode {
  const { view, linkTo } = useView()
  const names = Object.keys(LISTS) as ListName[]
  const chosen = names.find((name) => name === view.list) ?? "flagged"
  const saidOf = (run: PreviewedRun, list: ListName): PreviewedRun["findings"] =>
    (list === "flagged" || list === "newly" ? run.findings : run.reasons).filter(
      ({ rule }) => !view.rule || rule === view.rule,
    )
  const runsOf = (list: ListName): PreviewedRun[] =>
    LISTS[list](preview).filter(
      (run) => !view.rule || (list === "cleared" ? run.broke.includes(view.rule) : saidOf(run, list).length > 0),
    )
  const shown = runsOf(chosen)
  const tabs = names.map((name) => ({
    name: `${w[name]} ${count(runsOf(name).length)}`,
    to: linkTo({ list: name }),
    on: name === chosen,
  }))
  return (
    <div className="card fills tried-runs">
      <header>
        <Tabs label={common.allRuns} tabs={tabs} />
        <FilterChips names={{ rule: w.onlyRule }} />
      </header>
      {shown.length === 0 ? (
        <p className="empty muted">{w.noneFlagged}</p>
      ) : (
        <LongList items={shown} label={common.allRuns} height={54} wholeUpTo={30}>
          {(run) => {
            const said = saidOf(run, chosen)
            const [first] = said
            const [rule, ...others] = new Set(said.map(({ rule }) => rule))
            const unflagged = run.undecided ? w.unsure : run.waiting ? w.stillOpen : w.cleared
            const line = chosen === "cleared" ? joined(unflagged, first && say(first)) : first && say(first)
            const query = { step: first?.stepNumber, list: view.list, rule: view.rule }
            return (
              <Link className="flagged" to={`/policy${paths.run({ id: run.id, evaluation }, query)}`} data-run={run.id}>
                <span className="line">
                  <Glyph verdict={run.before} named />
                  {run.after !== run.before && (
                    <>
                      <ArrowRight aria-hidden />
                      <Glyph verdict={run.after} named />
                    </>
                  )}
                  <span className="clip">{run.case === undefined ? (run.input ?? run.id) : runLabel(run)}</span>
                  {rule !== undefined && (
                    <span className={run.findings.some((one) => one.rule === rule) ? "tag warn" : "tag"}>
                      <span className="clip">{rule}</span>
                      {others.length > 0 && <span className="number">+{others.length}</span>}
                    </span>
                  )}
                </span>
                <span className="note clip" title={line}>
                  {line}
                </span>
              </Link>
            )
          }}
        </LongList>
      )}
    </div>
  )
}
