import { asText } from "../../base/json.ts"
import { excerpt } from "../../base/wording.ts"
import { guardCountsOf } from "../../grade/guard-counts.ts"
import { hasCode } from "../../messages/message.ts"
import { fold } from "../../policy/functions/states.ts"
import { Secrets } from "../../redaction/secrets.ts"
import type { Grade, RunJudging } from "../../run/grade.ts"
import type { Run, Step } from "../../run/run.ts"
import { searchable, toKey, toKeyOrNull } from "../codec.ts"
import type { FindingFilter, GradedRun, RunFilter, RunSummary } from "./graded-run.ts"
import { feedbackOf, guardCodes, markCodes } from "./marks.ts"

/** A start that is further ahead of the arrival than this comes from a wrong clock. */
export const CLOCK_SKEW_MS = 60_000
/** A clock that was never set counts from 1970, or from 1980 or 2000 on some devices. */
const EARLIEST = Date.UTC(2001, 0)
const PREVIEW = 200

/** `receivedAt` stands in for the start of a run that has no times, or only those of a wrong clock. */
export function runStart({ steps }: Run, receivedAt: number): number {
  const start = steps.reduce((least, { start = 0 }) => (start >= EARLIEST ? Math.min(least, start) : least), Infinity)
  return start <= receivedAt + CLOCK_SKEW_MS ? start : receivedAt
}

/** The column of `runs` that each filter is compared with. `runColumns` fills them. */
export const FILTERED_COLUMNS = {
  conversation: "conversation",
  user: "person",
  version: "version",
  agent: "agent",
  verdict: "verdict",
  process: "process",
  service: "service",
  mode: "mode",
} as const satisfies Partial<Record<keyof RunFilter, string>>

/** What every run is found by. A column that no run of a batch has is left out of the statement. */
export function runColumns({ run, result, cause = result.cause }: GradedRun, receivedAt: number) {
  return {
    id: toKey(run.id),
    service: run.service && toKey(run.service),
    agent: run.agent && toKey(run.agent),
    version: run.version && toKey(run.version),
    person: run.user && toKey(run.user),
    conversation: run.conversationId && toKey(run.conversationId),
    verdict: result.verdict,
    process: result.process.status,
    mode: cause?.mode && toKey(cause.mode),
    started_at: Math.floor(runStart(run, receivedAt)),
    received_at: receivedAt,
  }
}

export type FindingRow = Record<keyof FindingFilter, string | null>

/** A row for each way in which a rule was broken, one for the cause, and one for each mark. Each has the kind of the run's cause. */
export function findingRows(run: Run, grade: Grade, judging?: RunJudging): FindingRow[] {
  const { steps } = run
  const { process, cause } = grade
  const rows = new Map<string, FindingRow>()
  const add = ({ rule, code, tool, layer }: Omit<FindingFilter, "cause">): void => {
    const [ofRule, ofTool] = [toKeyOrNull(rule), toKeyOrNull(tool)]
    const row = { rule: ofRule, code: code ?? null, tool: ofTool, layer: layer ?? null, cause: cause?.kind ?? null }
    rows.set(`${ofRule}\n${code}\n${ofTool}\n${layer}`, row)
  }
  for (const finding of process.findings) {
    add(finding)
    // Every finding has one code. What tells them apart is their evidence.
    if (hasCode(finding, "finding")) for (const { code } of finding.values.evidence) add({ ...finding, code })
  }
  if (cause) {
    const step = cause.step === undefined ? undefined : steps.find(({ id }) => id === cause.step)
    add({ code: cause.code, tool: step?.kind === "tool" ? step.tool : undefined, layer: cause.layer })
  }
  const guard = guardCountsOf(run, grade)
  for (const code of guard ? guardCodes(guard) : []) add({ code })
  for (const code of markCodes(run, grade, judging)) add({ code })
  return [...rows.values()]
}

export function summarise(graded: GradedRun, receivedAt: number): RunSummary {
  const { run, result, evaluation, revision, judging, cause = result.cause } = graded
  const { id, trial, variant, service, agent, version, user, conversationId, usage, cost, duration, steps } = run
  const { verdict, outcome, process } = result
  const secrets = run.secrets && new Secrets({ guarded: run.secrets })
  const preview = (text: string): string => excerpt(secrets ? secrets.text(text) : text, PREVIEW)
  const gap = steps.length === 0 ? run.gaps?.[0] : undefined
  return {
    id,
    ...(evaluation && { evaluation: evaluation.id, case: run.case, trial, variant }),
    revision,
    start: runStart(run, receivedAt),
    service,
    agent,
    version,
    user,
    conversationId,
    input: run.input && preview(run.input),
    output: run.output && preview(run.output),
    stepCount: steps.length,
    unread: gap?.message,
    unreadDetails: gap?.code === undefined ? undefined : { code: gap.code, values: gap.values },
    usage,
    cost,
    costByCurrency: run.costByCurrency,
    unpriced: run.unpriced,
    duration,
    verdict,
    feedback: feedbackOf(run),
    judging,
    guard: result.guard,
    cause: cause && secrets ? secrets.mask(cause) : cause,
    outcome: { status: outcome.status, score: outcome.score },
    process: {
      status: process.status,
      broken: [...new Set(process.findings.map(({ rule }) => rule))],
      waiting: process.waiting,
    },
  }
}

/** What was said and done, each thing once. The system prompt is left out, as it would match every run. */
export function searchText({ steps, scores = [] }: Run): string {
  const parts = [...steps.flatMap(contentOf), ...scores.map(({ comment }) => comment)]
  const texts = new Set(parts.filter((part) => part !== undefined).map(asText))
  // Python writes Chinese in JSON as escapes.
  const text = [...texts]
    .join("\n")
    .replace(/\\+u([0-9a-f]{4})/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
  return searchable(fold(text))
}

function contentOf(step: Step): unknown[] {
  if (step.kind === "tool") return [step.tool, step.args, step.result, step.error]
  if (step.kind === "retrieval") return [step.query, ...(step.documents ?? []).map(({ text }) => text)]
  return step.kind === "agent" ? [step.input, step.output] : [step.text]
}
