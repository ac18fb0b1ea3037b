import { asChat } from "./as-chat.ts"
import { conversation } from "./conversations.ts"
import { MARKUP, markupConversation } from "./markup.ts"
import { seeded } from "./random.ts"

const KINDS = [
  ["refund"],
  ["refund", "skips-identity"],
  ["refund", "in-transit"],
  ["refund", "gateway-down"],
  ["refund", "retries"],
  ["refund", "refunds-in-transit"],
  ["delivery"],
  ["delivery", "promises"],
  ["product"],
  ["product", "vague"],
  ["invoice"],
]
const EACH = 3

/** They record no outcome, which is left to the judge. */
export function chineseChats() {
  const random = seeded(88_888)
  return KINDS.flatMap(([intent, fault]) =>
    Array.from({ length: EACH }, (_, index) =>
      asChat(conversation(random, { intent, fault, language: "zh" }), { id: `${fault ?? intent}-${index + 1}` }),
    ),
  ).join("\n")
}

export function markupChats() {
  const chats = Object.entries(MARKUP).map(([id, text]) => asChat(markupConversation(text), { id, outcome: true }))
  const awkwardId = { id: "<b>a/b?c=d&e#f 退款%</b>", case: "<i>case</i>", outcome: false }
  return [...chats, asChat(markupConversation(MARKUP.html), awkwardId)].join("\n")
}
