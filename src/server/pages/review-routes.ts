import * as z from "zod"
import type { Api } from "../api.ts"
import { givenEvaluation, givenName } from "../api-shapes.ts"
import type { Thread } from "../threads.ts"

const person = z.string().trim().min(1).max(200).describe("The name of the person who labels.")
const agreement = z
  .array(z.looseObject({ question: z.string(), n: z.int(), latest: z.boolean() }))
  .describe("As `questions` in `calibrate --json`, with only the disagreements on runs that this person has labelled.")

export function reviewRoutes(api: Api, analyst: Thread): void {
  api.add(
    {
      method: "get",
      path: "/api/review",
      summary: "List the next 20 questions that a person has yet to answer, without the judge's answers",
      query: z.strictObject({
        evaluation: givenEvaluation,
        by: person.optional(),
        question: givenName,
        skip: z.coerce.number<number>("must be a number.").int().min(0).default(0).describe("How many to pass over."),
      }),
      response: z.looseObject({
        items: z.array(
          z.looseObject({
            run: z.string(),
            question: z.string(),
            text: z.string(),
            levels: z.array(z.number()).describe("Absent for yes and no.").optional(),
          }),
        ),
        questions: z.array(z.looseObject({ id: z.string(), text: z.string() })),
        labelled: z.int(),
        remaining: z.int().describe("With those that were skipped."),
        agreement,
      }),
    },
    ({ query, project }) => analyst.of(project).run("review", query),
  )
  api.add(
    {
      method: "post",
      path: "/api/labels",
      summary: "Store a person's answer, and get the judge's",
      description: "It takes the place of their earlier answer to that question about that run.",
      body: z.strictObject({
        run: z.string().min(1),
        evaluation: givenEvaluation,
        question: z.string().min(1).max(100_000),
        score: z.number().min(0).max(1).describe("1 for yes and 0 for no, or a level."),
        by: person,
        note: z.string().max(100_000).optional(),
      }),
      response: z.looseObject({
        judge: z.looseObject({ score: z.number().optional(), reason: z.string().optional() }),
        agreement,
      }),
    },
    ({ body, project }) => analyst.of(project).run("label", body),
  )
}
