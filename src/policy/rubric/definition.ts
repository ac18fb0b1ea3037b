import * as z from "zod"
import { SHIPPED_NAMES } from "./shipped.ts"

const text = z.string().trim().min(1)

export const requirementsShape = z.union([text, z.array(text).min(1)], "must be text, or a list of texts.")

const writtenOut = z.strictObject({
  use: z.enum(SHIPPED_NAMES).describe("A rubric that nofluke ships, in place of a question.").optional(),
  role: text.describe("The one thing that the judge checks.").optional(),
  question: text.describe("Yes means that the goal or rule is met. {{ vars.NAME }} is filled in.").optional(),
  questions: z
    .record(text, text)
    .describe("Several questions by name. Each is asked alone, and all must be met.")
    .optional(),
  levels: z.record(z.string(), text).describe("Scores from 0 to 1, each described, in place of yes and no.").optional(),
  passAt: z.number().positive().max(1).describe("The lowest level that is met. The default is 1.").optional(),
  intents: z
    .array(text)
    .min(1)
    .describe('The judge also names the user\'s intent: one of these, or "other".')
    .optional(),
  requirements: requirementsShape
    .describe("For `use: plan`: what any plan must cover, beside the case's own.")
    .optional(),
  stop: z.boolean().describe("For `use: plan`: a plan that fails ends its trial.").optional(),
})

export const rubricShape = z.union(
  [text.describe(`A question, or a shipped rubric: ${SHIPPED_NAMES.join(", ")}.`), writtenOut],
  "must be a question, the name of a shipped rubric, or a map with `question` or `use`.",
)

export type RubricDefinition = z.input<typeof rubricShape>
export type WrittenRubric = z.input<typeof writtenOut>
