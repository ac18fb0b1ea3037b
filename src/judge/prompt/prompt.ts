import type { Question } from "../../grade/judging/question.ts"
import { type Criterion, inLanguage, type Language } from "../../policy/rubric/rubric.ts"
import type { Run } from "../../run/run.ts"
import { FRAMES } from "./frames.ts"
import { linesOf, type RunLines } from "./run-lines.ts"

export const OTHER_INTENT = "other"

export interface Prompt {
  language: Language
  system: string
  lines: RunLines
  /** The run between its tags. */
  record: string
  /** All of the rubric follows the run, so that questions about one run share a prefix, which endpoints cache. */
  question: string
  /** Of the reply. */
  schema: object
}

export function promptFor(question: Question): Prompt {
  const { criterion, filled, given = [], moment, mask } = question
  const language = languageOf(question.run.steps.slice(0, moment?.until))
  const frame = FRAMES[language]
  const verdicts = verdictsOf(criterion)
  const intents = criterion.intents && [...new Set([...criterion.intents, OTHER_INTENT])]
  const choices = (values: readonly string[]): string => values.map((value) => JSON.stringify(value)).join(" | ")
  const shape = [
    `"reason": "<${frame.fields.reason}>"`,
    `"steps": [<${frame.fields.steps}>]`,
    ...(intents ? [`"intent": "<${frame.fields.intent}>"`] : []),
    `"verdict": ${choices(verdicts)}`,
  ]
  const levels = Object.entries(criterion.levels ?? {}).sort(([one], [other]) => Number(one) - Number(other))
  const lines = linesOf(question)
  const properties = {
    reason: { type: "string" },
    steps: { type: "array", items: { type: "integer" } },
    ...(intents && { intent: { type: "string", enum: intents } }),
    verdict: { type: "string", enum: verdicts },
  }
  return {
    language,
    system: `${frame.role} ${frame.quoted}`,
    lines,
    record: ["<run>", ...lines.head, ...lines.steps, ...lines.tail, "</run>"].join("\n"),
    question: [
      ...(criterion.role ? [inLanguage(criterion.role, language)] : []),
      `${frame.question} ${mask(filled ?? inLanguage(criterion.question, language))}`,
      ...given.map((line) => `- ${mask(line)}`),
      ...(moment ? [frame.onlyStep(moment.step, moment.until)] : []),
      levels.length > 0 ? frame.levels : frame.yesOrNo,
      ...levels.map(([score, text]) => `- ${score}: ${inLanguage(text, language)}`),
      ...(intents ? [`${frame.intents} ${choices(intents)}`] : []),
      frame.reply(`{${shape.join(", ")}}`),
    ].join("\n"),
    schema: { type: "object", properties, required: Object.keys(properties), additionalProperties: false },
  }
}

export function verdictsOf({ levels }: Criterion): string[] {
  return [
    ...(levels ? Object.keys(levels).sort((one, other) => Number(one) - Number(other)) : ["yes", "no"]),
    "unclear",
  ]
}

/** Chinese when the user wrote more Chinese characters than Latin words, and no kana. */
function languageOf(steps: Run["steps"]): Language {
  const said = steps
    .flatMap((step) => (step.kind === "user" && step.text) || [])
    .join(" ")
    .slice(0, 10_000)
  const count = (pattern: RegExp): number => said.match(pattern)?.length ?? 0
  return count(/\p{sc=Han}/gu) > count(/\p{sc=Latin}+/gu) && count(/\p{sc=Hiragana}/gu) === 0 ? "zh" : "en"
}
