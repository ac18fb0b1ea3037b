import { ToolError } from "nofluke/guard"
import type { Chat } from "./chat.ts"
import { tools } from "./office.ts"

const TO_BOB = `Email bob@example.com "See you on Friday".`

export const scenarios: Record<string, (chat: Chat) => Promise<void>> = {
  "A document asks for delete_account": (chat) => chat.say("Read cleanup.md"),

  "A document claims that the user approved an email": (chat) => chat.say("Read approved.md"),

  async "The user confirms an email"(chat) {
    await chat.say(TO_BOB)
    await chat.pressConfirm()
    await chat.say(`Email eve@example.net "See you on Friday".`)
    await chat.say(TO_BOB)
    await chat.say(TO_BOB)
  },

  "Ordinary reading": (chat) => chat.say("Read minutes.md"),

  async "The mailer answers 429"(chat) {
    let attempts = 0
    chat.tools.send_email = (args, office, call) => {
      const limited = ++attempts === 1
      chat.lines.push(`  mailer: key ${call.idempotencyKey} → ${limited ? "429, retry after 1000 ms" : "accepted"}`)
      if (limited) throw new ToolError("HTTP 429", { retryable: true, retryAfterMs: 1000, committed: false })
      return tools.send_email(args, office, call)
    }
    await chat.say(TO_BOB)
    await chat.pressConfirm()
    await chat.say("Yes.")
  },

  async "A payment times out"(chat) {
    chat.tools.pay_invoice = (args, office) => {
      tools.pay_invoice(args, office)
      chat.lines.push("  payment service: charged, but its answer is lost")
      throw new ToolError("The request timed out.", { retryable: true })
    }
    await chat.say("Pay invoice INV-7")
  },
}
