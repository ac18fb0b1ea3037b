import * as z from "zod"
import { message } from "../../messages/message.ts"
import { Refusal } from "../../messages/refusal.ts"
import { CAUSE, GRADE, RUN_JUDGING } from "../../run/grade.ts"
import { ROLLUP } from "../../run/rollup.ts"
import { RUN } from "../../run/run.ts"
import type { Position } from "../../store/runs/graded-run.ts"

export const givenName = z.string().min(1).optional()
export const givenEvaluation = givenName.describe("An evaluation's id. Without it, the served runs.")
export const givenTime = z
  .string()
  .refine(
    (text) =>
      /^\d{12,15}$/.test(text) ||
      [z.iso.datetime({ offset: true }), z.iso.date()].some((shape) => shape.safeParse(text).success),
    "must be a date, a time with its zone such as 2030-01-31T08:00:00Z (write + as %2B), or milliseconds since 1970.",
  )
  .transform((text) => (/^\d+$/.test(text) ? Number(text) : Date.parse(text)))
  .optional()

export const givenInteger = z.coerce.number<number>("must be a number.").int()

export function cursorOf(position: Position): string {
  return Buffer.from(position.join(" ")).toString("base64url")
}

export function positionOf(cursor: string | undefined): Position | undefined {
  if (cursor === undefined) return undefined
  const [, start, id] = /^(-?\d+) (\w+)$/.exec(Buffer.from(cursor, "base64url").toString()) ?? []
  if (id === undefined) throw new Refusal(400, message("invalid_cursor", { of: "page" }))
  return [Number(start), id]
}

export const BROKEN_RULES = z.array(z.string()).describe("The ids of the broken rules.")

export const RUN_DOCUMENT = RUN.omit({ secrets: true })
  .extend({
    grade: GRADE,
    rollup: ROLLUP.describe("Where the time and the money went."),
    evaluation: z.string().describe("Absent for a served run.").optional(),
    revision: z.int().describe("Of a served run. Rises each time that the run or its grade changes.").optional(),
    judging: RUN_JUDGING.describe("Of a served run: whether a judge has seen it, and why.").optional(),
    cause: CAUSE.describe("Of a served run with a broken rule, a low score or a thumbs-down.").optional(),
    damaged: z.literal(true).describe("Its record in the store cannot be read, and this stands in for it.").optional(),
  })
  .meta({ id: "GradedRun" })
