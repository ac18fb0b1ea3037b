import PQueue from "p-queue"
import * as z from "zod"
import { formatDuration } from "../../base/duration.ts"
import type { Api } from "../api.ts"
import { finding, givenEvaluation, givenName, verdict } from "../api-shapes.ts"
import { Refusal } from "../refusal.ts"
import { type Threads, TRIAL_LIMIT_MS } from "../threads.ts"

const LONGEST_POLICY = 1_000_000
const MOST_WAITING = 16

const line = z.int().optional()
const trial = z.looseObject({
  mistakes: z
    .array(z.looseObject({ line, column: line, message: z.string() }))
    .describe("With any, nothing was tried.")
    .optional(),
  warnings: z.array(z.string()),
  rules: z.array(
    z.looseObject({
      id: z.string(),
      requires: z.string(),
      line,
      applied: z.int(),
      broken: z.int(),
      undecided: z.int(),
    }),
  ),
  tried: z.int(),
  total: z.int().describe("Every other count is of this slice."),
  changed: z
    .array(z.looseObject({ id: z.string(), before: verdict, after: verdict, findings: z.array(finding) }))
    .describe("The runs that the policy flags, and those that were flagged and no longer are."),
  next: z.string().optional(),
})

export function policyRoutes(api: Api, { reader, trier }: Threads): void {
  // Each waits here and not in the thread, so that its time limit counts only its own work.
  const turns = new PQueue({ concurrency: 1 })

  api.add(
    {
      method: "get",
      path: "/api/policy",
      summary: "Get the text of the policy that graded the runs",
      query: z.strictObject({ evaluation: givenEvaluation }),
      response: z.looseObject({
        file: z.string().optional(),
        text: z.string().optional(),
        lacking: z.enum(["none", "module", "missing"]).describe("Why there is no text.").optional(),
      }),
    },
    ({ query, project }) => reader.of(project).run("policy", query.evaluation),
  )
  api.add(
    {
      method: "post",
      path: "/api/policy/trial",
      summary: "Grade a slice of the stored runs against another policy",
      description: "Nothing is stored, and no judge is asked.",
      body: z.strictObject({
        policy: z.string().max(LONGEST_POLICY).describe("As YAML or JSON."),
        evaluation: givenEvaluation,
        cursor: givenName.describe("The `next` of the slice before."),
      }),
      response: trial,
    },
    ({ body: { policy, evaluation, cursor }, project }, request) => {
      if (turns.size >= MOST_WAITING) throw new Refusal(429, "Other policies are being tried. Send this again shortly.")
      const { signal } = request.req.raw
      return turns.add(async () => {
        if (signal.aborted) throw new Refusal(400, "The request was withdrawn.")
        return trier.of(project).run("trial", policy, evaluation, cursor).catch(explain)
      })
    },
  )
}

function explain(error: NodeJS.ErrnoException): never {
  const tooMuch =
    error.name === "AbortError"
      ? formatDuration(TRIAL_LIMIT_MS)
      : error.code === "ERR_WORKER_OUT_OF_MEMORY" && "1 GiB of memory"
  if (!tooMuch) throw error
  throw new Refusal(422, `The policy took over ${tooMuch} for one run, and was stopped. Simplify its nested loops.`)
}
