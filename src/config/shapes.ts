import * as z from "zod"
import { checkShape } from "../base/check-shape.ts"
import { DURATION } from "../base/duration.ts"
import { type Locate, type Mistake, type Path, refuseMistakes, type Subject } from "../base/mistakes.ts"

export const someText = z.string().min(1)

export const dataMap = z.record(z.string(), z.unknown())

const TIME = "must be a time such as 500ms, 90s or 3h."
export const duration = z.string(TIME).regex(DURATION, TIME)

export const passAtShape = z.number().positive().max(1).describe("The lowest score that passes. The default is 1.")

export const functionShape = z.custom<(...args: never[]) => unknown>(
  (value) => typeof value === "function",
  "must be a function.",
)

export function oneOrMany<T extends z.ZodType>(item: T, what: string): z.ZodUnion<readonly [T, z.ZodArray<T>]> {
  return z.union([item, z.array(item)], `must be ${what}, or a list of them.`)
}

/** The JSON Schema that editors use to complete and check a file. */
export function editorSchema(title: string, shape: z.ZodType): object {
  return { title, ...z.toJSONSchema(shape, { target: "draft-7", unrepresentable: "any", reused: "ref" }) }
}

/** More would bury the first, as when each of a thousand cases has the same stray key. */
const MISTAKES_LISTED = 30

/** Checks a part of a document, and places its mistakes in the whole. */
export function checkPart(shape: z.ZodType, value: unknown, path: Path, subject: Subject): Mistake[] {
  return checkShape(shape, value, (inner) => subject([...path, ...inner])).map((mistake) => ({
    ...mistake,
    path: [...path, ...mistake.path],
  }))
}

export function refuseSome(mistakes: readonly Mistake[], locate: Locate): void {
  refuseMistakes(mistakes, locate, MISTAKES_LISTED)
}
