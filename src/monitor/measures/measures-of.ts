import { modeName } from "../../grade/causes/modes.ts"
import type { Graded } from "../../grade/grade-run.ts"
import { guardCountsOf } from "../../grade/guard-counts.ts"
import type { Playthrough } from "../../grade/play.ts"
import { isNamedByJudge } from "../../judge/causes/cause-task.ts"
import { hasCode, message } from "../../messages/message.ts"
import type { Policy } from "../../policy/policy.ts"
import type { Cause, Grade } from "../../run/grade.ts"
import type { Run } from "../../run/run.ts"
import { isThumbsDown } from "../../run/steps.ts"
import { judgedScores, type Measures } from "../../store/runs/measures.ts"
import { servedCause } from "../../store/runs/served-cause.ts"
import { declared, joinPatterns } from "../../telemetry/dialects/index.ts"
import type { Attributes, Piece } from "../../telemetry/piece.ts"
import type { JudgingPlan } from "../judging/plan.ts"
import type { JudgeStatus } from "../judging/status.ts"
import { addFields } from "./fields.ts"

const MOST_ATTRIBUTES = 50
const LONGEST_NAME = 200

/** What frameworks and SDKs write: content, counts and ids, and no choice of the application's. */
const PLUMBING = joinPatterns([
  /^(?:otel|telemetry|process|os|nofluke\.context|session|conversation|user|enduser|service)\.|^metadata$/,
  ...declared(({ ownAttributes }) => ownAttributes),
])

/** By attribute, the group that a run is in. The run's own fields come first, then what the application set. */
function groupsOf(run: Run, pieces: readonly Piece[], judgedIntent?: string): Record<string, string> {
  const { service, agent, version, metadata = {}, context = {}, steps } = run
  const models = new Set(steps.flatMap((step) => (step.kind === "model" && step.model) || []))
  const set = [
    ...Object.entries(metadata),
    ...Object.entries(context).map(([key, value]) => [`context.${key}`, value] as const),
    ...topAttributes(pieces)
      .flatMap((attributes) => Object.entries(attributes))
      .filter(([key]) => !PLUMBING.test(key) || isIntent(key)),
  ]
  const intent = set.find(([key]) => isIntent(key))?.[1] ?? judgedIntent
  const own = { service, agent, version, model: [...models].sort().join(" + "), intent }
  const groups = new Map<string, string>()
  for (const [key, value] of [...Object.entries(own), ...set]) {
    if (groups.size >= MOST_ATTRIBUTES || groups.has(key) || key.length > LONGEST_NAME) continue
    const text = ["string", "number", "boolean"].includes(typeof value) ? String(value) : ""
    if (text !== "" && text.length <= LONGEST_NAME) groups.set(key, text)
  }
  return Object.fromEntries(groups)
}

function isIntent(key: string): boolean {
  return key === "intent" || key.endsWith(".intent")
}

/** Of the root spans and the agent's, and then of the resources. */
function topAttributes(pieces: readonly Piece[]): Attributes[] {
  const batches = pieces.flatMap((piece) => piece.batches)
  const tops = batches
    .flatMap(({ spans }) => spans)
    .filter(
      ({ parent, remoteParent, attributes }) =>
        parent === undefined || remoteParent || attributes["gen_ai.operation.name"] === "invoke_agent",
    )
  return [...tops.map(({ attributes }) => attributes), ...batches.map(({ resource }) => resource)]
}

interface Circumstances {
  pieces: readonly Piece[]
  policy: Policy
  plan?: JudgingPlan
  receivedAt: number
  /** By the grade that the run shows. */
  cause?: Cause
}

/** A run that was judged because it looked bad counts as if it had not been. */
export function measuresOf(
  run: Run,
  byCode: Graded,
  { judging, grade: byJudge }: JudgeStatus,
  { pieces, policy, plan, receivedAt, cause }: Circumstances,
): Measures {
  const heard = judging.chosen === "sample" ? byJudge : undefined
  const { verdict, outcome, process, judgements = [] } = heard ?? byCode.grade
  const forJudge = new Set(policy.rules.flatMap(({ id, condition }) => (condition.rubric ? id : [])))
  // Posted outcomes would otherwise count in full, beside a sample of the judge's.
  const judgesOutcomes = plan?.standard.goals?.length && plan.sample > 0
  // A veto fails a run whose outcome nobody knows, and an open rule can fail a run but not pass it.
  const hasOutcome = (outcome.beforeVeto ?? outcome).status !== "unknown" && (heard !== undefined || !judgesOutcomes)
  const couldPass = !process.waiting && (heard !== undefined || forJudge.size === 0)
  const broken = new Set(process.findings.map(({ rule }) => rule))
  const undecided = new Set(process.undecided?.map(({ rule }) => rule))
  const decided = Object.keys(process.applied).filter((rule) => broken.has(rule) || !undecided.has(rule))
  const { scores, series } = judgedScores(judgements)
  // Its mode may yet change, and one that runs only pass through would always look new.
  const isPending = process.waiting || (judging.chosen === "sample" && ["waiting", "queued"].includes(judging.status))
  return {
    id: run.id,
    receivedAt,
    groups: groupsOf(run, pieces, judgements.find(({ intent }) => intent)?.intent),
    judging: judging.status,
    passed: hasOutcome ? outcome.status === "pass" : undefined,
    verdict: hasOutcome && couldPass && verdict !== "unscored" ? verdict : undefined,
    broke: policy.rules.length > forJudge.size ? brokeInCode(byCode.grade, forJudge) : undefined,
    thumbsDown: isThumbsDown(run),
    mode: isPending && broken.size === 0 ? undefined : modeOf(byJudge && !heard ? servedCause(byCode) : cause),
    cost: run.cost,
    duration: run.duration,
    guard: guardCountsOf(run, byCode.grade),
    rules: Object.fromEntries(decided.map((rule) => [rule, broken.has(rule)])),
    ...toolsOf(byCode.played, policy),
    scores: run.score === undefined ? scores : { ...scores, outcome: run.score },
    series: judgements.length > 0 ? series : undefined,
    posted: postedScores(run),
  }
}

/** The latest of each name, but for those that are counted as the outcome or as thumbs. */
function postedScores(run: Run): Measures["posted"] {
  const counted = [run.score !== undefined && "outcome", isThumbsDown(run) !== undefined && "feedback"]
  const latest = new Map<string, number | null>()
  for (const { name, value } of run.scores ?? [])
    if (!counted.includes(name) && name.length <= LONGEST_NAME) latest.set(name, value ?? latest.get(name) ?? null)
  return latest.size > 0 ? Object.fromEntries([...latest].slice(0, MOST_ATTRIBUTES)) : undefined
}

function modeOf(cause: Cause | undefined): Measures["mode"] {
  if (cause?.mode === undefined) return null
  return {
    id: cause.mode,
    // This name goes into alerts, and outlives a deletion. What a judge wrote may quote a conversation.
    name: isNamedByJudge({ id: cause.mode }) ? message("mode_named_by_judge", { mode: cause.mode }) : modeName(cause),
    ...(hasCode(cause, "rule_broken") && { rule: cause.values.rule }),
    ...(hasCode(cause, "tool_fault") && { failedTool: cause.tool }),
  }
}

function brokeInCode({ process: { findings, undecided = [] } }: Grade, forJudge: Set<string>): boolean | undefined {
  if (findings.length > 0) return true
  return undecided.every(({ rule }) => forJudge.has(rule)) ? false : undefined
}

function toolsOf({ endings }: Playthrough, policy: Policy): Pick<Measures, "tools" | "fields"> {
  const tools = new Map<string, boolean>()
  const fields = new Map<string, Set<string>>()
  for (const [step, { status, misfit }] of endings) {
    if (step.kind !== "tool") continue
    const hasFailed = status === "failed" || misfit !== undefined
    if (hasFailed || status === "ok") tools.set(step.tool, hasFailed || (tools.get(step.tool) ?? false))
    if (status !== "ok" || step.result === undefined || policy.tools?.get(step.tool)?.returns) continue
    const own = fields.get(step.tool) ?? new Set()
    fields.set(step.tool, own)
    addFields(step.result, own)
  }
  return {
    tools: Object.fromEntries(tools),
    fields: Object.fromEntries([...fields].map(([tool, own]) => [tool, [...own]])),
  }
}
