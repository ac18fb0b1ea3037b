import PQueue from "p-queue"
import * as z from "zod"
import { type PolicySource, policySource } from "../../config/policy-file.ts"
import type { Evaluation } from "../../grade/evaluation.ts"
import { message } from "../../messages/message.ts"
import { Refusal } from "../../messages/refusal.ts"
import type { Monitor } from "../../monitor/monitor.ts"
import { DraftLimits } from "../../monitor/preview/draft-limits.ts"
import { HiddenSecrets } from "../../monitor/preview/hidden-secrets.ts"
import {
  compileText,
  type Preview,
  previewSlice,
  type Showing,
  type TypedPolicy,
} from "../../monitor/preview/preview.ts"
import { progressOf } from "../../monitor/settle.ts"
import type { Policy } from "../../policy/policy.ts"
import { Secrets } from "../../redaction/secrets.ts"
import { maskOf } from "../../report/masked.ts"
import { FINDING } from "../../run/finding.ts"
import { GRADE, VERDICT } from "../../run/grade.ts"
import { CODED } from "../../run/run.ts"
import { type GradedRun, type Position, SERVED } from "../../store/runs/graded-run.ts"
import { ALL_TIME } from "../../store/runs/measures.ts"
import type { Store } from "../../store/store.ts"
import { oneForEach, route, type ServerParts } from "../route.ts"
import { PREVIEW_LIMIT_MS } from "../threads.ts"
import { cursorOf, givenEvaluation, givenName, positionOf } from "./shapes.ts"
import { finishedEvaluation, refuseWithoutSteps, storedEvaluation } from "./stored-evaluation.ts"

const LISTED_AT_ONCE = 100
const LONGEST_POLICY = 1_000_000
const MOST_WAITING = 16

const line = z.int().optional()
const findings = z.array(
  FINDING.pick({
    rule: true,
    description: true,
    step: true,
    stepNumber: true,
    message: true,
    code: true,
    values: true,
  }),
)
const previewedRuns = z.array(
  z.object({
    id: z.string(),
    before: VERDICT,
    after: VERDICT,
    findings,
    reasons: findings.describe("Why a rule could not be decided, once for each such rule."),
  }),
)
const preview = z.object({
  mistakes: z
    .array(z.object({ line, column: line, message: z.string(), ...CODED }))
    .describe("With any, nothing was tried.")
    .optional(),
  warnings: z.array(z.string()),
  warningDetails: z.array(z.object({ message: z.string(), ...CODED })),
  rules: z.array(
    z.object({
      id: z.string(),
      description: z.string().optional(),
      requires: z.string(),
      line,
      applied: z.int(),
      broken: z.int(),
      undecided: z.int(),
      waiting: z.int().describe("Open conversations, on which the rule is checked once they end."),
    }),
  ),
  tried: z.int(),
  total: z.int().describe("Every other count is of this slice."),
  changed: previewedRuns.describe("The runs that the policy flags, and those that were flagged and no longer are."),
  undecided: previewedRuns.describe("The runs on which some rule could not be decided."),
  grade: GRADE.describe("With `run`, its whole grade.").optional(),
  next: z.string().optional(),
})

// Each waits here and not in the thread, so that its time limit counts only its own work.
const turnsIn = oneForEach((_: ServerParts) => new PQueue({ concurrency: 1 }))

const limitsOf = oneForEach((_: Monitor) => new DraftLimits())

export const getPolicy = route({
  method: "get",
  path: "/api/policy",
  summary: "Get the text of the policy that graded the runs",
  query: z.strictObject({ evaluation: givenEvaluation }),
  response: z.object({
    file: z.string().optional(),
    text: z.string().optional(),
    lacking: z.enum(["none", "module", "missing"]).describe("Why there is no text.").optional(),
    masked: z.literal(true).describe("For a token that only reads, each secret stands as `__secret__`.").optional(),
  }),
  thread: "reader",
  async job(monitor, { query: { evaluation }, scope }) {
    const source = await sourceOf(monitor, evaluation)
    if (scope === "write" || source.text === undefined) return source
    const hidden = hiddenIn(source)
    // The secrets of a policy that cannot be read cannot be found.
    if (!hidden) return { file: source.file, lacking: "missing" as const }
    return hidden.text === source.text ? source : { ...source, text: hidden.text, masked: true as const }
  },
})

export const previewPolicy = route({
  method: "post",
  path: "/api/policy/trial",
  summary: "Grade a slice of the stored runs against another policy",
  description: "Nothing is stored, and no judge is asked.",
  body: z.strictObject({
    policy: z.string().max(LONGEST_POLICY).describe("As YAML or JSON."),
    evaluation: givenEvaluation,
    cursor: givenName.describe("The `next` of the slice before."),
    run: givenName.describe("Grades only the run with this id."),
  }),
  response: preview,
  thread: "previewer",
  dispatch(send, _, server, c) {
    const turns = turnsIn(server)
    if (turns.size >= MOST_WAITING) throw new Refusal(429, message("previews_busy"))
    const { signal } = c.req.raw
    return turns.add(async () => {
      if (signal.aborted) throw new Refusal(400, message("request_withdrawn"))
      return send().catch(explain)
    })
  },
  async job(monitor, { body: { policy, evaluation, cursor, run }, scope }) {
    const hidden = scope === "write" ? undefined : hiddenIn(await sourceOf(monitor, evaluation))
    const typed = compileText(policy, hidden)
    if ("mistakes" in typed) {
      const { mistakes } = hidden ? new Secrets({ guarded: hidden.secrets }).mask(typed) : typed
      return { mistakes, warnings: [], warningDetails: [], rules: [], tried: 0, total: 0, changed: [], undecided: [] }
    }
    const slice = { name: JSON.stringify([policy, evaluation, scope]), isFirst: cursor === undefined }
    const share: Sharing = (draft, runs) => limitsOf(monitor).applyTo(draft, runs, slice)
    const asked = { cursor, run, hidden: hidden?.secrets, withGrade: run !== undefined }
    const tried = await (evaluation === undefined
      ? previewOnServed(monitor, typed, share, asked)
      : previewOnEvaluation(monitor.store, typed, share, evaluation, asked))
    if (run !== undefined && tried.tried === 0) throw new Refusal(404, message("no_run_to_try"))
    return tried
  },
})

async function sourceOf({ store, settings }: Monitor, evaluation: string | undefined): Promise<PolicySource> {
  if (evaluation === undefined) return settings.policySource ?? { lacking: "none" }
  return policyOf(store, await storedEvaluation(store, evaluation))
}

function hiddenIn({ text = "" }: PolicySource): HiddenSecrets | undefined {
  const typed = compileText(text)
  return "policy" in typed ? new HiddenSecrets(text, typed.policy) : undefined
}

/** An evaluation of release 0.1.0 has no text of its own, so its file is read as that is now. */
async function policyOf(store: Store, { id, policy: file, keptFrom }: Evaluation): Promise<PolicySource> {
  // A report may come from anywhere, and name any file.
  if (keptFrom !== undefined) return { file, lacking: file === undefined ? "none" : "missing" }
  const text = await store.getEvaluationPolicy(id)
  return text === undefined ? policySource(file) : { file, text }
}

function explain(error: NodeJS.ErrnoException): never {
  if (error.name === "AbortError") throw new Refusal(422, message("preview_too_slow", { limitMs: PREVIEW_LIMIT_MS }))
  if (error.code === "ERR_WORKER_OUT_OF_MEMORY") throw new Refusal(422, message("preview_out_of_memory", { gib: 1 }))
  throw error
}

type PreviewedRuns = AsyncGenerator<GradedRun & { ongoing?: boolean; next?: string }>

/** Gives the policy under which these runs share their limits. */
type Sharing = (policy: Policy, runs: PreviewedRuns) => Promise<Policy>

interface Asked extends Showing {
  cursor?: string
  run?: string
}

async function* only(run: Promise<(GradedRun & { ongoing?: boolean }) | undefined>): PreviewedRuns {
  const found = await run
  if (found) yield found
}

async function servedRun(
  monitor: Monitor,
  id: string,
  claim: Parameters<typeof progressOf>[1] | undefined,
): Promise<(GradedRun & { ongoing: boolean }) | undefined> {
  const live = await monitor.store.getRun(id, SERVED)
  if (!live || !claim) return undefined
  const { isOver, isCut } = progressOf(monitor, claim, Date.now())
  return { ...live, ongoing: (!isOver && !isCut) || live.result.process.waiting !== undefined }
}

async function* evaluated(store: Store, id: string, offset: number, total: number): PreviewedRuns {
  let done = offset
  for await (const grade of store.results(id, { offset })) {
    const stored = await store.getRun(grade.id, id)
    done++
    if (stored) yield { ...stored, next: done < total ? String(done) : undefined }
  }
}

async function* served(monitor: Monitor, first: Position | undefined): PreviewedRuns {
  const { store } = monitor
  let after = first
  do {
    const page = await store.listRuns({}, LISTED_AT_ONCE, after)
    const ids = page.runs.map(({ id }) => id)
    const claims = new Map((await store.traffic.claims(ids, [])).map((claim) => [claim.id, claim]))
    for (const { id, start } of page.runs) {
      const live = await servedRun(monitor, id, claims.get(id))
      if (!live) continue
      const isLast = !page.next && id === ids.at(-1)
      yield { ...live, next: isLast ? undefined : cursorOf([Math.floor(start), id]) }
    }
    after = page.next
  } while (after)
}

async function previewOnEvaluation(
  store: Store,
  typed: TypedPolicy,
  share: Sharing,
  id: string,
  { cursor = "0", run, ...showing }: Asked,
): Promise<Preview> {
  if (!/^\d{1,15}$/.test(cursor)) throw new Refusal(400, message("invalid_cursor", { of: "slice" }))
  const evaluation = await finishedEvaluation(store, id, "preview")
  refuseWithoutSteps(evaluation)
  const { suite, conclusion } = evaluation
  const { runs, variants = [], rules, judge } = conclusion.summary
  const total = variants.reduce((sum, variant) => sum + variant.runs, runs)
  const earlier = compileText((await policyOf(store, evaluation)).text ?? "")
  const basis = {
    policy: "policy" in earlier ? earlier.policy : undefined,
    allRules: suite === undefined ? undefined : rules,
    hadJudge: judge !== undefined,
  }
  // The trials of a suite never share a limit.
  const policy = suite === undefined ? await share(typed.policy, evaluated(store, id, 0, total)) : typed.policy
  const mask = maskOf(store, id)
  const rest =
    run === undefined ? evaluated(store, id, Number(cursor), total) : only(store.getRun(await mask.storedId(run), id))
  const slice = await previewSlice({ ...typed, policy }, basis, rest, { ...showing, mask })
  return { ...slice, total }
}

async function previewOnServed(
  monitor: Monitor,
  { policy, lines }: TypedPolicy,
  share: Sharing,
  { cursor, run, ...showing }: Asked,
): Promise<Preview> {
  const { store, redactor, loadedPolicy } = monitor
  const runs =
    run === undefined
      ? served(monitor, positionOf(cursor))
      : only(servedRun(monitor, run, (await store.traffic.claims([run], []))[0]))
  const typed = { policy: await share(redactor.seeingThrough(policy), served(monitor, undefined)), lines }
  const slice = await previewSlice(typed, { policy: loadedPolicy, hadJudge: false }, runs, showing)
  return { ...slice, total: (await store.measures.count(ALL_TIME)).runs }
}
