import { count, percent } from "../../messages/figures.ts"
import { sayOf } from "../../messages/language.ts"
import { worldChanges } from "../../messages/world-changes.ts"
import type { GoalResult, Judgement } from "../../run/grade.ts"
import type { Rollup, RollupPart } from "../../run/rollup.ts"
import type { Run } from "../../run/run.ts"
import { goalReason, goalTitle } from "../content/evidence.ts"
import { aside, asides, nameList, titled } from "../content/punctuation.ts"
import { costText } from "../content/spending.ts"
import { withoutZeros } from "../content/tables.ts"
import type { Tone } from "../content/words.ts"
import { terms } from "../content/words.ts"
import { drawTraceback, type Page, restOf } from "../terminal/page.ts"
import { table } from "../terminal/table.ts"
import { w } from "./words.ts"

const CHANGES_SHOWN = 20

export function drawWorld(page: Page, world: Run["world"]): string {
  // A suite with no world has an empty one, which is not worth a line.
  if (!world || [world.before, world.after].every((state) => JSON.stringify(state ?? {}) === "{}")) return ""
  const changes = worldChanges(world.before, world.after)
  if (changes.length === 0) return page.lines(w.worldUnchanged)
  const shown = page.all ? changes : changes.slice(0, CHANGES_SHOWN)
  const rest = restOf(page, changes.length - shown.length, "change")
  const lines = [...shown, ...rest].map((change) => page.lines(page.name(change), "  ", "    "))
  return page.lines(page.paint.bold(w.worldChanges)) + lines.join("")
}

/** Where the time went, beside where the money went. */
export function drawParts(page: Page, { parts, duration: whole }: Rollup): string {
  if (!parts.some(({ duration, usage, cost, kind }) => kind !== "other" && (duration || usage || cost))) return ""
  const rows = parts.map((part) => [
    nameOf(page, part),
    part.steps === undefined ? "-" : count(part.steps),
    part.duration === undefined ? "-" : terms.milliseconds(part.duration),
    part.duration === undefined || !whole ? "-" : percent(Math.min(1, part.duration / whole)),
    part.usage ? count(part.usage.input) : "-",
    part.usage ? count(part.usage.output) : "-",
    costText(part) ?? "-",
  ])
  return table(page, withoutZeros([w.partColumns, ...rows], w.partColumns.slice(2)), {
    header: true,
    right: [1, 2, 3, 4, 5, 6],
  })
}

function nameOf(page: Page, { kind, name }: RollupPart): string {
  if (kind === "waiting" || kind === "other") return w.parts[kind]
  return name === undefined ? w.stepKind(kind) : `${w.stepKind(kind)} ${page.name(name)}`
}

export function drawJudgements(page: Page, judgements: readonly Judgement[] = []): string {
  const lines = judgements.map((judgement) => {
    const { question, status, score, intent, steps, agent, model, version, reason } = judgement
    const details = [
      score !== undefined && score % 1 !== 0 && terms.level(score),
      intent && titled(w.intent, intent),
      steps && w.cites(nameList(steps.map(String))),
      agent ? w.agentJudge : status !== "skipped" && model,
      w.version(version),
    ]
    const title = `${page.paint.bold(page.name(question))} ${terms.goalStatus[status]}${aside(page.name(asides(...details)))}`
    return drawItem(page, status === "skipped" ? "left_out" : status, title, reason && sayOf(judgement, reason))
  })
  return lines.length === 0 ? "" : page.lines(page.paint.bold(terms.judgedQuestions)) + lines.join("")
}

const MARKS: Record<GoalResult["status"], [string, Tone]> = {
  met: ["✓", "green"],
  missed: ["✗", "red"],
  unknown: ["?", "yellow"],
  left_out: ["-", "gray"],
}

function drawItem(page: Page, status: GoalResult["status"], title: string, why: string | undefined): string {
  const [mark, tone] = MARKS[status]
  return page.lines(title, `  ${page.paint[tone](mark)} `, "    ") + (why ? page.lines(page.text(why), "      ") : "")
}

export function drawGoals(page: Page, goals: readonly GoalResult[] = []): string {
  const lines = goals.map((goal) => {
    const title = goalTitle(goal, page.paint.bold(page.name(goal.id)))
    return drawItem(page, goal.status, title, goalReason(goal, true)) + drawTraceback(goal.traceback, "      ")
  })
  return lines.length === 0 ? "" : page.lines(page.paint.bold(terms.goals)) + lines.join("")
}
