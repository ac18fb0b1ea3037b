import * as z from "zod"
import { MODE } from "../../grade/evaluation.ts"
import { message } from "../../messages/message.ts"
import { Refusal } from "../../messages/refusal.ts"
import { servedModes } from "../../monitor/measures/modes.ts"
import type { Monitor } from "../../monitor/monitor.ts"
import { foundIn, Secrets } from "../../redaction/secrets.ts"
import { runDocument } from "../../report/run-document.ts"
import { CAUSE, GUARD_COUNTS, OUTCOME, PROCESS, RUN_JUDGING, SIGN, STATUS, VERDICT } from "../../run/grade.ts"
import { GUARD_ACTS } from "../../run/guard-acts.ts"
import { LAYERS } from "../../run/layer.ts"
import { TIME } from "../../run/run.ts"
import {
  type GradedRun,
  type Position,
  type RunFilter,
  type RunPage,
  type RunView,
  SERVED,
} from "../../store/runs/graded-run.ts"
import { FEEDBACKS } from "../../store/runs/marks.ts"
import { route } from "../route.ts"
import type { ProjectThread } from "../threads.ts"
import {
  BROKEN_RULES,
  cursorOf,
  givenEvaluation,
  givenInteger,
  givenName,
  givenTime,
  positionOf,
  RUN_DOCUMENT,
} from "./shapes.ts"
import { askedRun, maskFor, shownRun, storedEvaluation } from "./stored-evaluation.ts"

const LINES = "application/x-ndjson"
const EXPORTED_AT_ONCE = 100
const COUNTED_FOR_MS = 3000
const USERS_FROM_RUNS = 200

const givenSearch = z.string().min(1).max(1000)

const filter = z.strictObject({
  evaluation: givenEvaluation,
  from: givenTime.describe("Runs that started at or after this time. A date is in UTC."),
  to: givenTime.describe("Runs that started before this time."),
  service: givenName,
  agent: givenName,
  version: givenName,
  user: givenName,
  conversation: givenName,
  verdict: VERDICT.optional(),
  process: STATUS.optional(),
  rule: givenName.describe("Runs that broke this rule."),
  code: givenName.describe("Runs with a finding or a cause that has this code."),
  tool: givenName.describe("Runs with a finding or a cause at a call of this tool."),
  layer: z.enum(LAYERS).describe("Runs with a finding or a cause in this layer.").optional(),
  cause: CAUSE.shape.kind.describe("Runs whose outcome failed with this kind of cause.").optional(),
  mode: givenName.describe("Runs in the failure mode that has this id."),
  guard: z
    .enum(GUARD_ACTS)
    .describe(
      "Runs in which the guard did this. `stopped` is denied, held or withheld, and `shadow` that it would have.",
    )
    .optional(),
  sign: SIGN.shape.code.describe("Runs that show this sign.").optional(),
  feedback: z.enum(FEEDBACKS).describe("Runs whose latest feedback is a thumbs-down, or a thumbs-up.").optional(),
  judging: z
    .enum([...RUN_JUDGING.shape.status.options, "missed"])
    .describe(
      "Served runs whose judging has this status. `missed` are the skipped ones that were chosen for the judge.",
    )
    .optional(),
  id: givenName.describe("Runs whose id starts with this, or the served run that has this trace."),
  text: givenSearch.describe("Runs whose messages, calls or results hold this, in any case or width.").optional(),
  q: givenSearch
    .describe("Runs that `text` or `id` would find, or whose user, conversation, case or broken rule holds this.")
    .optional(),
})

type Asked = z.output<typeof filter>

const page = filter.extend({
  limit: givenInteger.min(1).max(1000).default(50),
  cursor: givenName.describe("The `next` of the page before."),
})

const RUN_SUMMARY = RUN_DOCUMENT.pick({
  id: true,
  evaluation: true,
  case: true,
  trial: true,
  variant: true,
  revision: true,
  service: true,
  agent: true,
  version: true,
  user: true,
  conversationId: true,
  input: true,
  output: true,
  usage: true,
  cost: true,
  costByCurrency: true,
  unpriced: true,
  duration: true,
  judging: true,
})
  .extend({
    start: TIME,
    stepCount: z.int(),
    unread: z.string().describe("Why it has no step, as when its telemetry is damaged.").optional(),
    unreadDetails: z.object({ code: z.string(), values: z.record(z.string(), z.unknown()).optional() }).optional(),
    verdict: VERDICT,
    feedback: z.enum(FEEDBACKS).describe("The user's latest.").optional(),
    guard: GUARD_COUNTS.describe("What the guard did, in a run that went through one.").optional(),
    cause: CAUSE.describe("Why it went wrong, with its failure mode.").optional(),
    outcome: OUTCOME.pick({ status: true, score: true }),
    process: PROCESS.pick({ status: true, waiting: true }).extend({ broken: BROKEN_RULES }),
  })
  .meta({ id: "RunSummary", description: "A long `input` or `output` is shortened, and says by how much." })

export const listRuns = route({
  method: "get",
  path: "/api/runs",
  summary: "List settled runs newest first, or those of an evaluation in the order graded",
  query: page,
  response: z.object({ runs: z.array(RUN_SUMMARY), next: z.string().optional() }),
  thread: "reader",
  async job(monitor, { query: { limit, cursor, ...wanted } }) {
    const { runs, next } = await runPage(monitor, wanted, limit, positionOf(cursor))
    return { runs, next: next && cursorOf(next) }
  },
})

export const countRuns = route({
  method: "get",
  path: "/api/run-count",
  summary: "Count the runs that the list gives for the same filters",
  query: filter,
  response: z.object({
    runs: z.int(),
    atLeast: z.literal(true).describe("A search was stopped after 3 seconds, and more runs may match.").optional(),
  }),
  thread: "reader",
  async job(monitor, { query }) {
    const { wanted, view } = await inStore(monitor, query)
    return monitor.store.countRuns(wanted, Date.now() + COUNTED_FOR_MS, view)
  },
})

const valuesOf = <Value extends z.ZodType>(one: z.ZodOptional<Value>) => z.array(one.unwrap())

export const listFilterValues = route({
  method: "get",
  path: "/api/run-filters",
  summary: "List the values with which each filter of the runs keeps some",
  query: z.strictObject({ evaluation: givenEvaluation }),
  response: z.object({
    verdict: z.array(VERDICT),
    process: z.array(STATUS),
    rule: BROKEN_RULES,
    sign: valuesOf(filter.shape.sign),
    feedback: valuesOf(filter.shape.feedback),
    judging: valuesOf(filter.shape.judging),
    guard: valuesOf(filter.shape.guard),
    user: z.array(z.string()).describe(`Those of the first ${USERS_FROM_RUNS} runs of the list.`),
  }),
  thread: "reader",
  async job(monitor, { query }) {
    const { runs } = await runPage(monitor, query, USERS_FROM_RUNS)
    const user = [...new Set(runs.flatMap((run) => run.user ?? []))].sort()
    return { ...(await monitor.store.filterValues(query.evaluation)), user }
  },
})

export const listModes = route({
  method: "get",
  path: "/api/modes",
  summary: "List the failure modes of the served runs, largest first",
  description: "It counts the runs with a broken rule, a low score or a thumbs-down. Each is in one mode.",
  query: filter
    .omit({ evaluation: true, text: true, q: true })
    .extend({ limit: givenInteger.min(1).max(1000).default(50) }),
  response: z.object({
    modes: z.array(MODE.omit({ cases: true, caseCount: true }).meta({ id: "ServedMode" })),
    more: z.int().describe("How many modes are not listed."),
    runs: z.int().describe("The runs of every mode, listed or not."),
  }),
  thread: "reader",
  async job(monitor, { query: { limit, ...wanted } }) {
    return new Secrets().mask(await servedModes(monitor.store, servedFilter(monitor, wanted), limit))
  },
})

export const getRun = route({
  method: "get",
  path: "/api/runs/{id}",
  summary: "Get a run with its grade",
  description: "For a served run, the id of any of its traces will do too.",
  query: z.object({ evaluation: givenEvaluation }),
  response: RUN_DOCUMENT,
  thread: "reader",
  async job({ store }, { id, query: { evaluation } }) {
    const stored = await askedRun(store, id, evaluation)
    return JSON.stringify(runDocument(stored.evaluation ? await shownRun(store, stored) : servedAs("masked", stored)))
  },
})

export const exportRuns = route({
  method: "get",
  path: "/api/export",
  summary: "Export whole runs, one on each line, in the order of the list",
  query: filter,
  response: RUN_DOCUMENT,
  responseType: LINES,
  async handle({ query, project }, { threads }, c) {
    const reader = threads.reader.of(project)
    // A refusal must come before the body begins.
    const first = await reader.run(runPage, query, EXPORTED_AT_ONCE)
    return c.body(ReadableStream.from(exported(reader, query, first)), 200, { "content-type": LINES })
  },
})

export const deleteRuns = route({
  method: "delete",
  path: "/api/runs",
  summary: "Delete all that is stored of a conversation or a user",
  query: z.strictObject({ conversation: givenName, user: givenName }),
  response: z.object({ deleted: z.int().describe("How many runs.") }),
  thread: "settler",
  async job(monitor, { query: { conversation, user } }) {
    const what = user === undefined ? conversation && { conversation } : conversation === undefined && { user }
    if (!what) throw new Refusal(400, message("deletion_needs_one_filter"))
    return { deleted: await monitor.store.traffic.forget(asStored(monitor, what)) }
  },
})

async function* exported(reader: ProjectThread, wanted: Asked, first: RunPage): AsyncGenerator<Uint8Array> {
  for (let page = first; ; page = await reader.run(runPage, wanted, EXPORTED_AT_ONCE, page.next)) {
    for (const { id } of page.runs) {
      const run = await reader.run(exportedRun, id, wanted.evaluation)
      if (run !== undefined) yield Buffer.from(`${run}\n`)
    }
    if (!page.next) return
  }
}

/** What was redacted in the store is found under its token. */
const asStored = <T extends object>({ redactor }: Monitor, values: T): T => redactor.all([values])[0] as T

/** What is typed is also sought as it is, since a pattern of the user's may match a part of a run's id. */
function servedFilter(monitor: Monitor, { q, text, ...wanted }: Asked): RunFilter {
  const { service, agent, version, user, conversation, rule, tool } = wanted
  return {
    ...wanted,
    ...asStored(monitor, { service, agent, version, user, conversation, rule, tool }),
    text: text && monitor.redactor.text(text),
    q: q === undefined ? undefined : [...new Set([q, monitor.redactor.text(q)])],
  }
}

async function inStore(monitor: Monitor, asked: Asked): Promise<{ wanted: RunFilter; view?: RunView }> {
  const { store } = monitor
  if (asked.evaluation === undefined) return { wanted: servedFilter(monitor, asked) }
  const mask = maskFor(store, await storedEvaluation(store, asked.evaluation))
  return {
    wanted: { ...asked, q: asked.q === undefined ? undefined : [asked.q] },
    view: (stored) => mask.shown(stored),
  }
}

export async function runPage(monitor: Monitor, asked: Asked, count: number, after?: Position): Promise<RunPage> {
  const { wanted, view } = await inStore(monitor, asked)
  const page = await monitor.store.listRuns(wanted, count, after, view)
  if (view) return page
  const runs = page.runs.map((run) => ({
    ...run,
    ...new Secrets().mask({ input: run.input, output: run.output, cause: run.cause }),
  }))
  return { ...page, runs }
}

/** As JSON, so that the main thread never holds a run as objects. */
export async function exportedRun({ store }: Monitor, id: string, evaluation?: string): Promise<string | undefined> {
  if (evaluation !== undefined)
    return JSON.stringify(runDocument(await shownRun(store, await askedRun(store, id, evaluation))))
  const stored = await store.getRun(id, SERVED)
  // An export of served runs is graded again, and so must hold the guarded secrets that leaked.
  return stored && JSON.stringify(runDocument(servedAs("whole", stored)))
}

function servedAs(form: "masked" | "whole", stored: GradedRun): GradedRun {
  const { secrets, redacted, ...run } = stored.run
  // An earlier release may have stored credentials that it did not know.
  const { credentials, guarded } = foundIn({ ...run, secrets })
  const masked = new Secrets({ credentials, guarded: form === "masked" ? guarded : [] }).mask({ ...stored, run })
  return { ...masked, run: { ...masked.run, redacted } }
}
