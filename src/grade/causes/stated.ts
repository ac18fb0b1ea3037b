import { states } from "../../policy/functions/states.ts"

/** Whether folded text holds the value. A number may be written in any way. */
export function isStated(folded: string, value: string): boolean {
  const digits = value.trim().replace(/^[$¥￥€£]|,(?=\d{3})/g, "")
  return states(folded, value) || (/^-?\d{1,12}(?:\.\d+)?$/.test(digits) && states(folded, Number(digits)))
}

/** A short answer must be stated whole. Of a longer one, only the numbers and ids are not free wording. */
export function keyValuesOf(output: string): string[] {
  const answer = output.trim().replace(/[.。!！]$/, "")
  if (
    !(answer.split(/\s+/, 4).length > 3 || /\p{sc=Han}.{7}/u.test(answer)) &&
    !/\d\s*\p{L}|\p{L}\s+\d|\p{sc=Han}\d/u.test(answer)
  )
    return [answer]
  return [...new Set(answer.normalize("NFKC").match(/[A-Za-z_-]*\d(?:[\w-]|[.,:](?=\d))*/g))]
}
