import { HOUR } from "../../base/duration.ts"
import { asText, parseIfJson } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import type { GoalDefinition } from "../../grade/goals/definition.ts"
import { counted, message, messageIn } from "../../messages/message.ts"
import type { Policy } from "../../policy/policy.ts"
import { ruleIds } from "../../report/content/evidence.ts"
import type { Grade } from "../../run/grade.ts"
import type { Run, Step, ToolStep } from "../../run/run.ts"
import type { CaseDefinition } from "../../suite/definition.ts"
import type { RecordedCall } from "../../suite/playback/recording.ts"
import { type Expectations, expectationsOf } from "./expectations.ts"

export interface Draft extends Omit<Expectations, "goals"> {
  definition: Omit<CaseDefinition, "id">
  /** What the case lacks, for whoever will keep it. */
  notes: Message[]
}

/**
 * The case that plays a run again. `written` are the goals that the run may have been graded on, and `right` those for a
 * failure that no rule or goal explains.
 */
export function draftCase(
  run: Run,
  grade: Grade,
  policy: Policy,
  written: readonly GoalDefinition[],
  right?: Expectations,
): Draft {
  const calls = callsIn(run)
  const { goals, notes, ...known } = expectationsOf(run, grade, policy, written, right)
  const rules = ruleIds(grade.process.findings)
  const some = (values: Run["vars"]): Run["vars"] => (Object.keys(values ?? {}).length > 0 ? values : undefined)
  return {
    ...known,
    definition: {
      inherit: false,
      needsRules: rules.length > 0 ? rules : undefined,
      goals,
      context: some(run.context),
      vars: some(run.vars),
      expected: expectedOf(run),
      turns: turnsIn(run),
      recorded: calls.recorded,
    },
    notes: [...notes, ...calls.notes, ...gapsIn(run).map((gap) => message("case_record_has_gap", { gap }))],
  }
}

/** A log may compare an argument that it gives no value for, which a case may not. */
function expectedOf({ expected }: Run): CaseDefinition["expected"] {
  const calls = expected?.calls?.map((call) =>
    call.compare ? { ...call, compare: call.compare.filter((name) => Object.hasOwn(call.args ?? {}, name)) } : call,
  )
  return calls ? { ...expected, calls } : expected?.output?.length ? expected : undefined
}

/** Says why no case can be made of the run, if none can. */
export function whyUnusable(run: Run): Message | undefined {
  const gaps = gapsIn(run)
  const said = run.steps.filter((step) => step.kind === "user")
  if (said.length === 0) return message("no_case_without_user", { gaps })
  if (said.some(({ text }) => !text)) return message("no_case_without_user_text", { gaps })
  const ran = run.steps.filter((step) => step.kind === "tool").filter(({ status }) => status === "ok")
  const isBare = ({ args, result }: ToolStep): boolean =>
    result === undefined && (args === undefined || gaps.length > 0)
  return ran.length > 0 && ran.every(isBare) ? message("no_case_without_results", { gaps }) : undefined
}

function gapsIn({ gaps = [] }: Run): Message[] {
  return gaps.map((gap) => messageIn(gap, gap.message))
}

/** Transcripts and telemetry hold results as text, where a tool gave the agent data. */
export function withParsedResults(run: Run): Run {
  const parsed = (step: Step): Step =>
    step.kind === "tool" && typeof step.result === "string" && /^\s*(?:[[{]|(?:true|false|null)$)/.test(step.result)
      ? { ...step, result: parseIfJson(step.result) }
      : step
  return { ...run, steps: run.steps.map(parsed) }
}

/** For each of the user's turns, the milliseconds for which the user was away first. */
function pausesIn({ steps }: Run): number[] {
  const pauses: number[] = []
  let latest: number | undefined
  let awaited = false
  for (const step of steps) {
    if (step.kind === "user") awaited = pauses.push(0) > 1
    const start = step.start ?? step.end
    // The span of an agent, or of anything else, may go on while the user is away.
    if (start === undefined || step.kind === "agent" || step.kind === "other") continue
    if (awaited && latest !== undefined) pauses[pauses.length - 1] = roundedUp(Math.max(0, start - latest))
    awaited = false
    latest = Math.max(latest ?? start, step.end ?? start)
  }
  return pauses
}

/** Upward, so that what had expired still has. */
function roundedUp(milliseconds: number): number {
  const unit = milliseconds < 10_000 ? 100 : 1000
  return Math.ceil(milliseconds / unit) * unit
}

function exactDuration(milliseconds: number): string {
  const parts = {
    h: Math.floor(milliseconds / HOUR),
    m: Math.floor(milliseconds / 60_000) % 60,
    s: (milliseconds % 60_000) / 1000,
  }
  return Object.entries(parts)
    .map(([unit, count]) => (count > 0 ? `${count}${unit}` : ""))
    .join("")
}

function turnsIn(run: Run): NonNullable<CaseDefinition["turns"]> {
  const pauses = pausesIn(run)
  return run.steps
    .filter((step) => step.kind === "user")
    .map(({ text: say = "" }, at) => {
      const [after, verbatim] = [exactDuration(pauses[at] ?? 0), say.includes("{{")]
      return after || verbatim ? { ...(after && { after }), say, ...(verbatim && { verbatim }) } : say
    })
}

/** The calls whose answer is known, and notes on what is not. */
function callsIn({ steps }: Run): { recorded: RecordedCall[]; notes: Message[] } {
  const recorded: RecordedCall[] = []
  const notes = new Map<string, Message>()
  const hasTurns = steps.filter(({ kind }) => kind === "user").length > 1
  let turn = 0
  for (const step of steps) {
    if (step.kind === "user") turn++
    if (step.kind !== "tool") continue
    const { tool, status, args } = step
    const wasStopped = status === "denied" || status === "held"
    const answer = wasStopped ? undefined : answerOf(step)
    if (answer) recorded.push({ tool, ...(hasTurns && { turn: Math.max(1, turn) }), args: args ?? {}, ...answer })
    else if (wasStopped) notes.set(`${status} ${tool}`, message("case_call_never_ran", { tool, status }))
    else notes.set(tool, message("case_call_without_result", { tool }))
  }
  const count = steps.filter(({ kind }) => kind === "retrieval").length
  return { recorded, notes: [...notes.values(), ...counted("case_without_retrievals", { count })] }
}

function answerOf({ status, result, error, failure }: ToolStep): Pick<RecordedCall, "result" | "error"> | undefined {
  if (status === "pending") return undefined
  if (status !== "failed" && result !== undefined) return { result }
  if (status !== "failed" && error === undefined) return undefined
  const said = error || asText(result) || "The call failed."
  const known = failure ?? (status === "unknown" ? { committed: "unknown" as const } : undefined)
  return { error: known ? { message: said, ...known } : said }
}
