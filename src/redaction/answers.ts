import { isRecord } from "../base/json.ts"
import { fits, isCommonWord, isWords } from "./names.ts"
import { TOKEN } from "./tokens.ts"

const PASSWORD = "pass(?:word|phrase|code)|api key|secret key|access token|密[码碼]|口令|密钥"
const CODE = String.raw`\b(?:pin|otp|cv[vc]|(?:verification|security|one-time|sms|2fa|login|\w{1,5}-digit) code|code (?:that )?(?:we|I|you)(?:'ve| have| just){0,2} (?:sent|texted|received))\b|[验驗][证證][码碼]|安全码|动态码`
const ASKS = String.raw`\b(?:what(?:'s| is| was| would)|enter|provide|type|give|tell|share|send (?:me|us|your)|confirm|verify (?:your|the)|need (?:your|the)|(?:may|can|could) (?:I|we) (?:please )?(?:have|get)|read|paste|choose)\b|输入|輸入|提供|告诉|告知|发给|发我|[报说发]一?下|(?:请|需要您)发送|设置`
const NAMED = `(?:(?<password>${PASSWORD})|${CODE})`
const QUESTIONS = [
  new RegExp(`(?:${ASKS})(?:(?!reset|forgot|重置|忘记)[^.?!。？！\\n]){0,60}?${NAMED}(?! (?:reset|has|was|is))`, "i"),
  new RegExp(
    `${NAMED}(?:是多少|是什么|是[?？]|发给我|告诉我|,? please|\\s?[:：]\\s*$|(?<=(?:^|[.!] |and )(?:your |the )?\\w+)[?？])`,
    "i",
  ),
]
const NEVER = /\b(?:never|do not|don't|won't)\b[^.?!]*|(?:请勿|不要|不会)[^。？！]*/gi
/** Something else that was asked for with it: "order 1234567, PIN 4821". */
const OTHER_VALUE =
  /(?:\b(?:order|id|phone|zip|user(?:name)?|account)(?: (?:number|code|id))?(?: is)?|(?:订单|手机|电话|[账帐])号?码?[是为]?)[ :：#]{1,3}[\w-]+|(?:订单|手机|[账帐])号?码?[是为]?[\w-]+/gi
/** A longer number is a phone's or a card's. */
const LONGEST_CODE = 10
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
  const words = (
    answer
      .replace(TOKEN, " ")
      .replace(OTHER_VALUE, " ")
      .match(/[!-~０-９]+/g) ?? []
  ).map((word) => word.replace(/^["'`(]+|["'`).,;?]{1,3}$/g, ""))
  if (!asked.groups?.password)
    return words.filter(
      (word) =>
        /^[A-Z\d０-９]+$/.test(word) && word.length <= LONGEST_CODE && fits("code", word.normalize("NFKC"), asked[0]),
    )
  const [only = ""] = words
  const isAlone = answer.trim() === only && only.length > 3 && !(isWords(only) && /ly$|ed$|^forgot/i.test(only))
  if (isAlone) return fits("password", only) && !isCommonWord(only) ? words : []
  return words.filter((word) => fits("key", word) && !/^[\w.+-]+@[\w-]+\.[a-z.]+$|^#|^[a-z']+!*$/i.test(word))
}
