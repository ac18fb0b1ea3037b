import * as z from "zod"
import type { Api } from "./api.ts"
import { score } from "./api-shapes.ts"
import type { Thread } from "./threads.ts"

const posted = z
  .strictObject({
    run: z
      .string()
      .regex(/^[0-9a-fA-F]{32}$/, "must be the id of a run or a trace: 32 hex digits.")
      .describe("A run's id, or a trace's. The trace need not have arrived yet.")
      .optional(),
    conversation: z.string().min(1).describe("In place of `run`.").optional(),
    ...score,
    value: z.union([z.number(), z.boolean()], "must be a number, true or false.").optional(),
  })
  .refine(
    ({ run, conversation }) => (run === undefined) !== (conversation === undefined),
    'needs either "run" or "conversation".',
  )
  .refine(
    ({ value, label, comment }) => (value ?? label ?? comment) !== undefined,
    'needs a "value", a "label" or a "comment".',
  )
  .refine(
    ({ name, value }) => name !== "outcome" || (Number(value) >= 0 && Number(value) <= 1),
    'is an outcome, whose "value" must be true, false, or from 0 to 1.',
  )

export function scoreRoutes(api: Api, receiver: Thread): void {
  api.add(
    {
      method: "post",
      path: "/api/scores",
      summary: "Add a score, an outcome or a user's feedback to a run",
      description: "The run shows it once it has settled again. The ingest token is enough.",
      body: posted,
      response: z.looseObject({ trace: z.string().describe("The trace that it was stored with.") }),
    },
    ({ body, project }) => receiver.of(project).run("score", body),
  )
}
