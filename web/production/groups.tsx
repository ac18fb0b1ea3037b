import type { ReactNode } from "react"
import { Link } from "react-router"
import { hasCode, type Values } from "../../src/messages/message.ts"
import { distinctMessages, isSameMessage } from "../../src/messages/values.ts"
import type { GroupComparison, GroupFigure } from "../../src/server/contract.ts"
import { withQuery } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { useAnswer } from "../data/queries.ts"
import { Card } from "../ui/card.tsx"
import { Select } from "../ui/controls.tsx"
import { ABSENT, count, dollars, duration, joined, percent, points, range, signed } from "../ui/format.ts"
import { Loaded } from "../ui/states.tsx"
import { Table } from "../ui/table.tsx"
import { Mark } from "../ui/verdict.tsx"
import { common } from "../ui/words.ts"
import { groupFilter, LISTED_BY, useRunsOf } from "./links.ts"
import { scoreName } from "./trends.tsx"
import { figures, w } from "./words.ts"

const VALUES = { share: percent, dollars, milliseconds: duration }
const CHANGES = { ...VALUES, share: points }
const WORSE_WHEN_UP: Values<"group_figure">["figure"][] = ["luckyPass", "brokeRule", "toolFailed", "thumbsDown"]

export function Groups({ from, to, judgedRules }: { from: number; to: number; judgedRules: string[] }): ReactNode {
  const runsOf = useRunsOf({ from, to })
  const { view, change } = useView()
  const { by = "version", baseline, service } = view
  const query = useAnswer<GroupComparison & { attributes: string[] }>(
    withQuery("api/ab", { by, baseline, service, from, to }),
    { keep: true },
  )
  const { groups = [], without = 0, attributes: seen = [] } = query.data ?? {}
  const attributes = new Map<string, string>(LISTED_BY.map((name) => [name, w[name]]))
  for (const name of seen)
    if (!attributes.has(name)) attributes.set(name, name === "model" || name === "intent" ? w[name] : name)
  const choices = (
    <div className="inline">
      <Select
        label={w.by}
        value={by}
        options={[...attributes]}
        onChange={(by) => change({ by, baseline: undefined })}
      />
      {groups.length > 1 && (
        <Select
          label={w.baseline}
          value={query.data?.baseline}
          options={groups.map(({ value }) => [value, value])}
          onChange={(baseline) => change({ baseline })}
        />
      )}
    </div>
  )
  const names = distinctMessages(groups.flatMap((group) => group.figures.map((one) => one.nameDetails)))
  const rows = names.map((name) => ({
    key: JSON.stringify(name),
    cells: [
      hasCode(name, "group_figure") ? figures[name.values.figure] : scoreName(name, names),
      ...groups.map(({ value, figures }) => (
        <Figure key={value} figure={figures.find((one) => isSameMessage(one.nameDetails, name))} />
      )),
    ],
  }))
  const heads = groups.map(({ value, runs }) => {
    const filter = groupFilter(by, value)
    return (
      <span key={value}>
        <b className="group">{value}</b>{" "}
        {filter ? (
          <Link className="link" to={runsOf(filter)}>
            {common.runs(runs)}
          </Link>
        ) : (
          common.runs(runs)
        )}
      </span>
    )
  })
  const notes = [
    groups.length > 1 ? w.groupsNote : w.oneGroup,
    without > 0 && w.without(without),
    judgedRules.length > 0 && w.judgedRules(judgedRules),
  ]
  return (
    <Card title={w.sideBySide} aside={choices} note={groups.length > 0 && notes.filter(Boolean).join(w.space)}>
      <Loaded query={query}>
        {() =>
          groups.length === 0 ? (
            <p className="empty muted">{by === "version" ? w.noVersions : w.noGroups(attributes.get(by) ?? by)}</p>
          ) : (
            <Table label={w.sideBySide} texts={[w.figure, ...heads]} rows={rows} />
          )
        }
      </Loaded>
    </Card>
  )
}

function Figure({ figure }: { figure: GroupFigure | undefined }): ReactNode {
  if (!figure) return ABSENT
  const { nameDetails: name, unit, value, interval, runs, difference } = figure
  const [low = 0, high = 0] = difference?.interval ?? []
  const isWorse =
    low > 0 === (unit !== "share" || (hasCode(name, "group_figure") && WORSE_WHEN_UP.includes(name.values.figure)))
  const tone = low > 0 || high < 0 ? (isWorse ? "bad" : "good") : undefined
  const change = signed(CHANGES[unit])
  return (
    <span className="group-figure">
      <b>{VALUES[unit](value)}</b>
      <span className="note">
        {joined(interval ? range(interval, (end) => VALUES[unit](Math.max(0, end))) : w.tooFew, `n=${count(runs)}`)}
      </span>
      {difference && (
        <span className={tone ? `badge ${tone}` : "note"}>
          {tone && <Mark tone={tone} label={isWorse ? w.worse : w.better} />}
          {change(difference.value)}
        </span>
      )}
      {difference?.interval && <span className="note">{range(difference.interval, change)}</span>}
    </span>
  )
}
