import * as z from "zod"
import { valueAt } from "../base/data-path.ts"
import { asText } from "../base/json.ts"
import type { Message } from "../base/message.ts"
import { nearest } from "../base/wording.ts"
import { message } from "../messages/message.ts"
import type { Run } from "../run/run.ts"
import { attempt, BadRecord } from "../transcript/read-event.ts"
import { excerpt, type Fields, fieldsOf } from "../transcript/values/pick.ts"
import type { FileFormat } from "./format.ts"

const optionalText = z.string().optional()
const time = z.number().optional()
const common = { id: z.string(), parent: optionalText, start: time, end: time, text: optionalText }

const gap = z.looseObject({
  message: z.string(),
  steps: z.boolean().optional(),
  only: z.enum(["calls", "replies"]).optional(),
  after: optionalText,
})
const cut = z.looseObject({
  args: z.union([z.literal(true), z.array(z.string())]).optional(),
  result: z.literal(true).optional(),
})

const texts = z.array(z.string())
const call = z.looseObject({ tool: z.string(), args: z.looseObject({}).optional(), compare: texts.optional() })
const expected = z.looseObject({ calls: z.array(call).optional(), output: z.union([z.string(), texts]).optional() })

const runShape = z.looseObject({
  id: z.string().min(1),
  system: optionalText,
  input: optionalText,
  output: optionalText,
  score: z.number().min(0).max(1).optional(),
  expected: expected.optional(),
  gaps: z.array(gap).optional(),
  steps: z
    .array(
      z.discriminatedUnion("kind", [
        z.looseObject({ ...common, kind: z.enum(["user", "model", "retrieval", "agent", "guard", "other"]) }),
        z.looseObject({
          ...common,
          kind: z.literal("tool"),
          tool: z.string(),
          cut: cut.optional(),
          unordered: z.looseObject({ from: z.string(), to: z.string() }).optional(),
          status: z.enum(["ok", "failed", "denied", "held", "pending", "unknown"]),
        }),
      ]),
    )
    .refine((steps) => new Set(steps.map(({ id }) => id)).size === steps.length),
})

/** A run from the server, `show --json` or a guard session. It is graded afresh. */
export const exported: FileFormat = {
  name: "nofluke",
  recognises: ({ steps, grade, messages }) =>
    Array.isArray(steps) && messages === undefined && (grade ?? fieldsOf(steps[0]).kind) !== undefined,
  read: (record, place, mapper) => [attempt(place.where, () => mapper.apply(runOf(record), record))],
}

function runOf({ grade: _, revision: __, evaluation: ___, rollup: ____, secrets: _____, ...run }: Fields): Run {
  const [issue] = runShape.safeParse(run).error?.issues ?? []
  if (issue) throw new BadRecord(mistakeIn(run, issue))
  return run as unknown as Run
}

function mistakeIn(run: Fields, issue: z.core.$ZodIssue): Message {
  const field = issue.path.filter((key) => typeof key === "string").join(".")
  const value = valueAt(run, issue.path.map(String))
  const found = excerpt(value)
  if (value === undefined) return message("run_field_missing", { field })
  switch (issue.code) {
    case "custom":
      return message("run_steps_share_id")
    case "invalid_type":
      return message("run_field_of_other_type", { field, type: issue.expected, found })
    case "too_small":
      return value === ""
        ? message("run_field_empty", { field })
        : message("run_field_too_low", { field, least: Number(issue.minimum) })
    case "too_big":
      return message("run_field_too_high", { field, most: Number(issue.maximum) })
    default: {
      const choices = issue.code === "invalid_value" ? issue.values.map(String) : []
      return message("run_field_not_allowed", { field, found, choices, nearest: nearest(asText(value), choices) })
    }
  }
}
