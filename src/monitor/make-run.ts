import type { Message } from "../base/message.ts"
import { grade } from "../grade/grade-run.ts"
import { measureRun } from "../judge/price.ts"
import { errorMessage } from "../messages/errors.ts"
import { addGap, makeGap } from "../messages/gap.ts"
import { message } from "../messages/message.ts"
import { isRedacted } from "../policy/hidden.ts"
import { withSecrets } from "../redaction/secrets.ts"
import type { Run } from "../run/run.ts"
import { digest } from "../store/codec.ts"
import type { JudgeJob } from "../store/judge/jobs.ts"
import { fromServedBody } from "../store/runs/read.ts"
import { servedCause } from "../store/runs/served-cause.ts"
import { findingRows, runColumns, searchText, summarise } from "../store/runs/summary.ts"
import type { PublishedRun } from "../store/traces/traffic.ts"
import { SHARED_ID, traceIdentity } from "../telemetry/identity.ts"
import type { Piece } from "../telemetry/piece.ts"
import { runFromPieces } from "../telemetry/run-from-pieces.ts"
import { judgeStatus } from "./judging/status.ts"
import { RUN_LIMIT } from "./limits.ts"
import { measuresOf } from "./measures/measures-of.ts"
import type { Monitor } from "./monitor.ts"
import { redactedRun } from "./redact-piece.ts"
import type { TraceGroup } from "./regroup.ts"
import { sharesOf } from "./served-limits.ts"

interface State {
  /** It is graded before its traces have gone quiet. */
  isArriving: boolean
  isOver: boolean
  isCut: boolean
  /** Several users have its conversation id, and some turns name none. */
  isShared: boolean
  /** One of its traces is due though nothing more of it has arrived. */
  isReread?: boolean
  receivedAt: number
  /** Why its telemetry could not be read before. */
  failure?: Message
  job?: JudgeJob
}

const REDACTED_TOOL = makeGap(message("gap_tool_name_redacted"), { steps: true, only: "calls" })

/** The graded run that a group's telemetry tells, or nothing when that holds no step. */
export async function makeRun(
  monitor: Monitor,
  group: TraceGroup,
  pieces: readonly Piece[],
  state: State,
): Promise<PublishedRun | undefined> {
  const { id } = group
  const unread = (why: Message): Promise<PublishedRun> => {
    const { service, user, conversation } = traceIdentity(pieces)
    const gaps = [makeGap(message("gap_telemetry_unread", { why }), { steps: true })]
    return graded(monitor, { id, service, user, conversationId: conversation, steps: [], gaps }, group, [], state)
  }
  if (state.failure !== undefined) return unread(state.failure)
  try {
    const read = (all: readonly Piece[]): Run | undefined => runFromPieces(id, all, { checksParents: true })
    const { run, pieces: redacted, rewritten } = redactedRun(pieces, monitor.redactor, read, state.isReread)
    if (!run) return undefined
    if (state.isCut)
      addGap(run, makeGap(message("gap_conversation_too_large", RUN_LIMIT), { steps: true }, run.steps.at(-1)?.id))
    if (state.isShared) addGap(run, SHARED_ID)
    if (run.steps.some((step) => step.kind === "tool" && isRedacted(step.tool))) addGap(run, REDACTED_TOOL)
    return { ...(await graded(monitor, measureRun(run, monitor.prices), group, redacted, state)), rewritten }
  } catch (error) {
    // One run that cannot be read must not hold up the others.
    return unread(errorMessage(error))
  }
}

async function graded(
  monitor: Monitor,
  run: Run,
  { key, was }: TraceGroup,
  pieces: readonly Piece[],
  state: State,
): Promise<PublishedRun> {
  const { policy, plan } = monitor
  const { isArriving, isOver, isCut, receivedAt } = state
  const byCode = grade(run, { policy, ongoing: !isOver && !isCut })
  const status = await judgeStatus(plan, run, byCode.grade, state)
  const cause = servedCause({ ...byCode, grade: status.grade ?? byCode.grade })
  const measured = measuresOf(run, byCode, status, { pieces, policy, plan, receivedAt, cause })
  // A span that is on its way may show that a rule held, and an alert cannot be taken back.
  const measures = isArriving ? { ...measured, rules: {}, verdict: undefined, mode: undefined } : measured
  const whole = {
    ...withSecrets(run, byCode.played.state),
    grade: status.grade ?? byCode.grade,
    judging: status.judging,
  }
  const json = JSON.stringify(whole)
  const hash = digest(json)
  const revision = (was?.revision ?? 0) + (hash === was?.digest ? 0 : 1)
  const served = { ...fromServedBody(whole, revision), cause }
  return {
    key,
    json,
    digest: hash,
    summary: summarise(served, receivedAt),
    text: searchText(run),
    columns: runColumns(served, receivedAt),
    findings: findingRows(run, whole.grade, whole.judging),
    measures,
    shares: sharesOf(monitor, run),
    job: status.order,
  }
}
