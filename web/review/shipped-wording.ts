import { language } from "../../src/messages/language.ts"
import { inLanguage, type RubricPart, SHIPPED } from "../../src/policy/rubric/rubric.ts"

const WORDINGS = new Map(
  Object.values(SHIPPED)
    .flatMap(({ parts }): readonly RubricPart[] => parts)
    .flatMap(({ criterion }) => [criterion.question, ...Object.values(criterion.levels ?? {})])
    .map((wording) => [inLanguage(wording, "en"), wording]),
)

/** A shipped question is stored in English, with the user's requirements on further lines. Those stay as they are. */
export function shippedWording(text: string): string {
  return text
    .split("\n")
    .map((line) => inLanguage(WORDINGS.get(line) ?? line, language()))
    .join("\n")
}
