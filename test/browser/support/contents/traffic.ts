import { asSpans } from "./as-spans.ts"
import { conversation } from "./conversations.ts"
import { MARKUP, markupConversation } from "./markup.ts"
import { seeded } from "./random.ts"

const RUNS = 1500
const DAYS = 14
const HOUR = 3_600_000
const DAY = 24 * HOUR
const COMPLAINTS = { en: "That did not help.", zh: "没有解决我的问题。" }

/** Each fault's share of the runs of an intent. */
const FAULTS = {
  refund: {
    "skips-identity": 0.02,
    "stale-lookup": 0.04,
    "refunds-in-transit": 0.02,
    "gateway-down": 0.04,
    retries: 0.03,
    "in-transit": 0.12,
  },
  delivery: { promises: 0.1 },
  product: { vague: 0.12 },
  invoice: {},
}

/**
 * Two weeks of a shop's support agent, oldest first, as `{ name, id, spans }`. Version 1.5.0 has had half of the traffic
 * for six days: it is cheaper and faster, and for two days has often skipped the identity check. Customers began to ask
 * for invoices four days ago.
 */
export function traffic(now) {
  const random = seeded(20_240_601)
  const seededRuns = Array.from({ length: RUNS }, (_, index) => {
    const age = DAYS * (1 - (index + random.next()) / RUNS)
    const version = age < 6 && random.chance(0.5) ? "1.5.0" : "1.4.0"
    const isInvoice = age < 4 && random.chance(0.12)
    const intent = isInvoice ? "invoice" : random.pick(["refund", "refund", "delivery", "product"])
    const isSlipping = intent === "refund" && version === "1.5.0" && age < 2 && random.chance(0.6)
    const fault = isSlipping ? "skips-identity" : draw(random, FAULTS[intent])
    const language = random.chance(0.35) ? "zh" : "en"
    const talk = conversation(random, { intent, language, fault })
    const comment = talk.outcome ? undefined : COMPLAINTS[language]
    const scores = [
      ...(random.chance(0.85) ? [{ name: "outcome", value: talk.outcome }] : []),
      ...(random.chance(0.2) ? [{ name: "feedback", value: talk.outcome, comment }] : []),
    ]
    const name = scores[0]?.name === "outcome" && `${fault ?? intent}${language === "zh" ? "-zh" : ""}`
    // No turn may lie in the future, not even the second of a conversation.
    const at = now - age * DAY - (talk.turns.length > 1 ? HOUR : 60_000)
    return { name, ...asSpans(random, talk, { at, version, scores }) }
  })
  const markup = Object.entries(MARKUP).map(([kind, text], index) => {
    const scores = [{ name: "outcome", value: true, comment: text }]
    const at = now - (5 + index) * HOUR
    return { name: `markup-${kind}`, ...asSpans(random, markupConversation(text), { at, version: "1.4.0", scores }) }
  })
  return [...seededRuns, ...markup]
}

function draw(random, shares) {
  let left = random.next()
  for (const [name, share] of Object.entries(shares)) {
    left -= share
    if (left < 0) return name
  }
}
