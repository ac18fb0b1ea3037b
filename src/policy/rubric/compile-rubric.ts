import * as z from "zod"
import { asText } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import type { Path } from "../../base/mistakes.ts"
import { offered } from "../../base/mistakes.ts"
import { message } from "../../messages/message.ts"
import { type Compiler, compileTemplate } from "../compiler.ts"
import { RunStart } from "../moment.ts"
import { VARIABLES } from "../scope.ts"
import { saying } from "../shapes.ts"
import { type Rubric, type RubricPart, SHIPPED, SHIPPED_NAMES, type ShippedName, type TextsFor } from "./rubric.ts"

const text = z.string().trim().min(1)

export const requirementsShape = z.union([text, z.array(text).min(1)], saying(message("must_be_requirements")))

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
  saying(message("must_be_rubric")),
)

export type RubricDefinition = z.input<typeof rubricShape>
type WrittenRubric = z.input<typeof writtenOut>

/** No question is a single word, so this is meant as a name. */
const LIKE_A_NAME = /^[a-z]+(?:[-_][a-z]+)*$/i

export function compileRubric(compiler: Compiler, path: Path, definition: RubricDefinition): Rubric {
  const written = typeof definition === "string" ? fromText(compiler, path, definition.trim()) : definition
  for (const reason of mistakesIn(written)) compiler.mistake(path, reason)
  const { use, role, question, questions = {}, intents, passAt = 1, stop } = written
  const levels =
    written.levels && Object.fromEntries(Object.entries(written.levels).map(([key, text]) => [Number(key), text]))
  const own = (text: string, place: Path, name?: string): RubricPart => {
    const fill = compileTemplate(compiler, [...path, ...place], text, VARIABLES.template)
    return {
      name,
      criterion: { question: text.trim(), levels },
      fill: fill && ((run) => asText(fill(new RunStart(run)))),
    }
  }
  const base: Pick<Rubric, "parts" | "about" | "layer"> = use
    ? SHIPPED[use]
    : {
        about: "run",
        parts:
          question === undefined
            ? Object.entries(questions).map(([name, text]) => own(text, ["questions", name], name))
            : [own(question, ["question"])],
      }
  return {
    ...base,
    title: use ?? question ?? Object.values(questions).join(" "),
    parts: base.parts.map((part) => ({
      ...part,
      criterion: { ...part.criterion, role: role?.trim() ?? part.criterion.role, intents },
    })),
    passAt,
    stop,
    requirements: compileRequirements(compiler, [...path, "requirements"], written.requirements),
  }
}

/** A placeholder that gives a list adds each of its items. */
export function compileRequirements(compiler: Compiler, path: Path, written?: string | string[]): TextsFor | undefined {
  if (written === undefined) return undefined
  const fill = compileTemplate(compiler, path, written, VARIABLES.template)
  return (run) => [fill ? fill(new RunStart(run)) : written].flat(2).map(asText)
}

function fromText(compiler: Compiler, path: Path, text: string): WrittenRubric {
  if (SHIPPED_NAMES.includes(text as ShippedName)) return { use: text as ShippedName }
  if (LIKE_A_NAME.test(text)) {
    compiler.mistake(path, message("mistake_no_rubric", { ...offered(text, SHIPPED_NAMES) }))
  }
  return { question: text }
}

function mistakesIn(written: WrittenRubric): Message[] {
  const { use, questions, levels, passAt, intents } = written
  const given = (...keys: (keyof WrittenRubric)[]): string[] => keys.filter((key) => written[key] !== undefined)
  const kinds = given("use", "question", "questions")
  const scores = Object.keys(levels ?? {}).map((key) => (key.trim() === "" ? Number.NaN : Number(key)))
  return [
    (kinds.length === 0 || (questions !== undefined && Object.keys(questions).length === 0)) &&
      message("mistake_asks_nothing"),
    kinds.length > 1 && message("mistake_several_rubrics", { keys: kinds }),
    use !== undefined && levels !== undefined && message("mistake_levels_of_shipped"),
    levels !== undefined &&
      !(scores.every((score) => score >= 0 && score <= 1) && scores.includes(0) && scores.includes(1)) &&
      message("mistake_levels_not_scores"),
    passAt !== undefined && !levels && use !== "intent" && message("mistake_pass_at_without_levels"),
    intents !== undefined && use !== undefined && use !== "intent" && message("mistake_intents_misplaced"),
    ...(use === "plan" ? [] : given("requirements", "stop")).map((key) => message("mistake_only_for_plan", { key })),
  ].filter((reason) => reason !== false)
}
