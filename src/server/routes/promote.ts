import PQueue from "p-queue"
import * as z from "zod"
import { InputError } from "../../base/errors.ts"
import type { Message } from "../../base/message.ts"
import { rejectionsIn } from "../../evaluation/stored-runs.ts"
import type { GoalDefinition } from "../../grade/goals/definition.ts"
import { message, messageIn, worded } from "../../messages/message.ts"
import { Refusal } from "../../messages/refusal.ts"
import type { Monitor } from "../../monitor/monitor.ts"
import type { PromoteJob } from "../../regressions/promote/promote.ts"
import { CODED } from "../../run/run.ts"
import type { GradedRun } from "../../store/runs/graded-run.ts"
import type { CaseDefinition } from "../../suite/definition.ts"
import { oneForEach, route, type ServerParts } from "../route.ts"
import { givenEvaluation } from "./shapes.ts"
import { askedRun, refuseWithoutSteps } from "./stored-evaluation.ts"

const PROMOTED_CASE = z.object({
  id: z.string(),
  added: z.boolean().describe("False where the file already had a case for such a run."),
  description: z.string(),
  notes: z.array(z.string()),
  noteDetails: z
    .array(z.object({ ...CODED, message: z.string() }))
    .describe("The same notes, each with its code and values."),
  replaced: z.int().describe("How many personal details were replaced.").optional(),
  freeText: z.array(z.string()).describe("The words that remain, to check for details that were not found.").optional(),
  unfinished: z.literal(true).describe("The case has a goal that someone must fill in.").optional(),
  file: z.string(),
  text: z.string().describe("The case as YAML.").optional(),
})
export type PromotedCase = z.infer<typeof PROMOTED_CASE>

// Each must see what the one before it added to the file.
const turnsIn = oneForEach((_: ServerParts) => new PQueue({ concurrency: 1 }))

export const promoteRun = route({
  method: "post",
  path: "/api/promote",
  summary: "Add a run to the server's file of regression cases",
  body: z.strictObject({
    run: z.string().min(1),
    evaluation: givenEvaluation,
    outcome: z.enum(["pass", "fail"]).describe("What you know of the run's outcome.").optional(),
  }),
  response: PROMOTED_CASE,
  thread: "analyst",
  dispatch: (send, _, server) => turnsIn(server).add(() => send()),
  async job(monitor, { body: { run, evaluation, outcome } }) {
    const rejecting = await rejectionsIn(monitor.store)
    const past = rejecting(await askedRun(monitor.store, run, evaluation))
    refuseWithoutSteps(past.evaluation)
    return addCase(monitor, past, outcome).catch((error) => {
      throw error instanceof InputError
        ? new Refusal(409, message("case_file_unusable", { detail: error.message }))
        : error
    })
  },
})

async function addCase(
  { settings, loadedPolicy, store }: Monitor,
  past: GradedRun,
  outcome: PromoteJob["outcome"],
): Promise<PromotedCase> {
  // What makes a case is large, and only the thread that promotes loads it.
  const { promote } = await import("../../regressions/promote/promote.ts")
  const { CaseBook, caseFileOf, caseYaml } = await import("../../regressions/promote/case-book.ts")
  const { policies } = await import("../../regressions/promote/policies.ts")
  const { credentialRedactor } = await import("../../redaction/secrets.ts")
  const file = caseFileOf(settings.project, settings.cases)
  const warnings: Message[] = []
  const advice = message("promote_with_policy_flag")
  const isMonitored = !past.evaluation && settings.policy !== undefined
  const { cases, refused } = await promote({
    runs: [past],
    outcome,
    store,
    book: await CaseBook.open(file),
    goals: (settings.judging?.goals ?? []) as GoalDefinition[],
    policyOf: isMonitored ? async () => loadedPolicy : policies({ advice, warn: (warning) => warnings.push(warning) }),
    url: settings.url,
    redact: credentialRedactor(),
  })
  const [made] = cases
  if (!made) throw new Refusal(422, message("run_not_promotable", { reason: messageIn(refused[0], "") }))
  const { id, added, description, replaced, freeText, unfinished } = made
  const noteDetails = [...warnings.map(worded), ...made.noteDetails]
  const notes = noteDetails.map((note) => note.message)
  const written = (await CaseBook.open(file)).cases.find((one) => String(one.id) === id)
  const text = written && caseYaml(written as CaseDefinition, [])
  return { id, added, description, notes, noteDetails, replaced, freeText, unfinished, file, text }
}
