import { isRecord } from "../base/json.ts"
import { fits, isCommonWord, isWords } from "./names.ts"
import { TOKEN } from "./tokens.ts"

const PASSWORD = "pass(?:word|phrase|code)|api key|secret key|access token|密[码碼]|口令|密钥"
const CODE = String.raw`\b(?:pin|otp|cv[vc]|(?:verification|security|one-time|sms|2fa|login|\w{1,5}-digit) code)\b|[验驗][证證][码碼]|安全码|动态码`
const ASKS = String.raw`\b(?:what(?:'s| is| was)|enter|provide|type|give|tell|share|send|confirm|need|have|read|paste|choose)\b|输入|輸入|提供|告诉|告知|发给|发送|报一下|设置`
const NAMED = `(?:(?<password>${PASSWORD})|${CODE})`
const QUESTIONS = [
  new RegExp(`(?:${ASKS})(?:(?!reset|forgot|重置|忘记)[^.?!。？！\\n]){0,60}?${NAMED}(?! (?:reset|has|was|is))`, "i"),
  new RegExp(
    `${NAMED}(?:是多少|是什么|发给我|告诉我|,? please|\\s?[:：]\\s*$|(?<=(?:^|[.!] |and )(?:your |the )?\\w+)[?？])`,
    "i",
  ),
]
const NEVER = /\b(?:never|do not|don't|won't)\b[^.?!]*|(?:请勿|不要|不会)[^。？！]*/gi
const LONGEST_QUESTION = 400
const LONGEST_ANSWER = 200

/** The passwords and codes that a person typed when the agent asked for one. A message is a step or in a chat format. */
export function answersIn(messages: readonly unknown[]): string[] {
  const answers: string[] = []
  let asking: Record<string, unknown> | undefined
  for (const message of messages) {
    if (!isRecord(message)) continue
    const speaker = message.role ?? message.kind ?? message.type
    if (speaker === "assistant" || speaker === "model" || speaker === "ai") {
      if (textOf(message) !== "") asking = message
    } else if (speaker === "user" || speaker === "human") {
      if (asking) answers.push(...answerTo(textOf(asking), textOf(message)))
      asking = undefined
    }
  }
  return answers
}

function textOf({ text, content, parts }: Record<string, unknown>): string {
  const said = text ?? content ?? parts
  const texts = Array.isArray(said) ? said.map((part) => (isRecord(part) ? (part.text ?? part.content) : part)) : [said]
  return texts.filter((one) => typeof one === "string").join("\n")
}

function answerTo(question: string, answer: string): string[] {
  if (answer.length > LONGEST_ANSWER) return []
  const end = question.slice(-LONGEST_QUESTION).replace(NEVER, "")
  const asked = QUESTIONS.map((form) => form.exec(end)).find(Boolean)
  if (!asked) return []
  const words = (answer.replace(TOKEN, " ").match(/[!-~]+/g) ?? []).map((word) =>
    word.replace(/^["'`(]+|["'`).,;?]{1,3}$/g, ""),
  )
  if (!asked.groups?.password)
    return words.filter((word) => /^\d+$|^[A-Z\d]+$/.test(word) && fits("code", word, asked[0]))
  const [only = ""] = words
  const isAlone = answer.trim() === only && only.length > 3 && !(isWords(only) && /ly$|ed$|^forgot/i.test(only))
  if (isAlone) return fits("password", only) && !isCommonWord(only) ? words : []
  return words.filter((word) => fits("key", word) && !/^[\w.+-]+@[\w-]+\.[a-z.]+$|^#|^[a-z']+!*$/i.test(word))
}
