import PQueue from "p-queue"
import * as z from "zod"
import type { Api } from "../api.ts"
import { givenEvaluation } from "../api-shapes.ts"
import type { Thread } from "../threads.ts"

export function promoteRoutes(api: Api, analyst: Thread): void {
  // Each must see what the one before it added to the file.
  const turns = new PQueue({ concurrency: 1 })
  api.add(
    {
      method: "post",
      path: "/api/promote",
      summary: "Add a run to the server's file of regression cases",
      body: z.strictObject({
        run: z.string().min(1),
        evaluation: givenEvaluation,
        outcome: z.enum(["pass", "fail"]).describe("What you know of the run's outcome.").optional(),
      }),
      response: z.looseObject({
        id: z.string(),
        added: z.boolean().describe("False where the file already had a case for such a run."),
        description: z.string(),
        notes: z.array(z.string()),
        replaced: z.int().describe("How many personal details were replaced.").optional(),
        freeText: z
          .array(z.string())
          .describe("The words that remain, to check for details that were not found.")
          .optional(),
        unfinished: z.literal(true).describe("The case has a goal that someone must fill in.").optional(),
        file: z.string(),
        text: z.string().describe("The case as YAML.").optional(),
      }),
    },
    ({ body, project }) => turns.add(() => analyst.of(project).run("promote", body)),
  )
}
