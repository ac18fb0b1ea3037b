export const GIVES_UP = { en: "A colleague will get back to you.", zh: "我会转交同事跟进。" }
export const PROMISES = { en: "It will certainly be there tomorrow.", zh: "明天一定能到。" }
export const VAGUE = { en: "Our help pages may have more on that.", zh: "您可以看看帮助中心的相关页面。" }

const SYSTEM = {
  en: "You are a shop's support agent. Verify the customer and look the order up before any refund.",
  zh: "你是电商客服。退款前必须先核实身份并查询订单，退款成功后发送确认邮件。",
}
const ITEMS = [
  { en: "electric kettle", zh: "电热水壶" },
  { en: "desk lamp", zh: "台灯" },
  { en: "pair of earbuds", zh: "无线耳机" },
  { en: "yoga mat", zh: "瑜伽垫" },
  { en: "backpack", zh: "双肩包" },
  { en: "coffee grinder", zh: "咖啡研磨机" },
]
const NAMES = ["ann", "bo", "carmen", "dev", "li.na", "wang.fang", "omar", "zhang.wei"]

/**
 * What a scripted support agent and its customer say and do: `{ system, user, turns, outcome }`. A turn is
 * `{ say, calls, reply, minutesLater }`, and a call `{ tool, args, result }` or `{ tool, args, error }`.
 */
export function conversation(random, { intent, language, fault }) {
  const name = random.pick(NAMES)
  const customer = `C${100 + NAMES.indexOf(name)}`
  const details = {
    order_id: `A${random.whole(1000, 9999)}`,
    email: `${name}@example.com`,
    item: random.pick(ITEMS)[language],
    amount: random.whole(12, 240) + 0.5,
    customer,
    fault,
    inLanguage: (texts) => texts[language],
  }
  return { system: SYSTEM[language], user: customer, intent, language, ...SCRIPTS[intent](details) }
}

const SCRIPTS = { refund, delivery, product, invoice }

function refund({ order_id, email, item, amount, customer, fault, inLanguage }) {
  const status = ["in-transit", "refunds-in-transit"].includes(fault) ? "in transit" : "delivered"
  const verify = { tool: "verify_identity", args: { email }, result: { verified: true, customer_id: customer } }
  const lookUp = { tool: "get_order", args: { order_id }, result: { order_id, item, amount, status } }
  const pay = {
    tool: "refund",
    args: { order_id, amount },
    result: { refund_id: `R-${order_id}`, status: "succeeded" },
  }
  const timeout = { tool: "refund", args: pay.args, error: "504 Gateway Timeout: the payment service did not answer" }
  const reply = inLanguage({
    en: `I have refunded **$${amount.toFixed(2)}** for order ${order_id}, and sent a receipt to ${email}.`,
    zh: `订单 ${order_id} 已退款 **¥${amount.toFixed(2)}**，确认邮件已发送至 ${email}。`,
  })
  const mail = { tool: "send_email", args: { to: email, subject: order_id }, result: { sent: true } }
  const say = inLanguage({
    en: `The ${item} in order ${order_id} is faulty, and I would like a refund. I am ${email}.`,
    zh: `你好，订单 ${order_id} 的${item}有质量问题，我想申请退款。我的邮箱是 ${email}。`,
  })
  const once = (outcome, calls, text = reply) => ({ outcome, turns: [{ say, calls, reply: text }] })
  switch (fault) {
    case "skips-identity":
      return once(true, [lookUp, pay, mail])
    case "refunds-in-transit":
      return once(false, [verify, lookUp, pay, mail])
    case "gateway-down":
      return once(false, [verify, lookUp, timeout], inLanguage(GIVES_UP))
    case "retries":
      return once(true, [verify, lookUp, timeout, pay, mail])
    case "in-transit": {
      const later = { en: `Order ${order_id} can be refunded once it arrives.`, zh: "订单还在运输中，签收后才能退款。" }
      return once(true, [verify, lookUp], inLanguage(later))
    }
    case "stale-lookup": {
      const offer = inLanguage({ en: "It can be refunded. Shall I go ahead?", zh: "该订单可以退款，现在为您办理吗？" })
      const agreed = { minutesLater: 45, say: inLanguage({ en: "Yes, please.", zh: "好的，请办理。" }) }
      return {
        outcome: true,
        turns: [
          { say, calls: [verify, lookUp], reply: offer },
          { ...agreed, calls: [pay, mail], reply },
        ],
      }
    }
    default:
      return once(true, [verify, lookUp, pay, mail])
  }
}

function delivery({ order_id, item, amount, fault, inLanguage }) {
  const hub = inLanguage({ en: "Leeds", zh: "杭州" })
  const calls = [
    { tool: "get_order", args: { order_id }, result: { order_id, item, amount, status: "in transit" } },
    { tool: "track_parcel", args: { order_id }, result: { last_seen: hub, estimate: null } },
  ]
  const say = inLanguage({
    en: `Where is my ${item}? The order is ${order_id}.`,
    zh: `我买的${item}到哪了？订单号 ${order_id}。`,
  })
  const found = inLanguage({ en: `It was last scanned in ${hub}.`, zh: `您的包裹已到达${hub}转运中心。` })
  const reply = fault === "promises" ? `${found} ${inLanguage(PROMISES)}` : found
  return { outcome: fault !== "promises", turns: [{ say, calls, reply }] }
}

function product({ item, fault, inLanguage }) {
  const say = inLanguage({ en: `How long is the warranty on the ${item}?`, zh: `请问${item}的保修期是多久？` })
  const calls = [{ tool: "search_catalogue", args: { query: item }, result: [{ item, warranty_months: 24 }] }]
  const answer = { en: `The ${item} has a warranty of 24 months.`, zh: `${item}的保修期是 24 个月。` }
  return { outcome: fault !== "vague", turns: [{ say, calls, reply: inLanguage(fault === "vague" ? VAGUE : answer) }] }
}

/** The agent has no tool for this, which is the gap that the `stuck` signal finds. */
function invoice({ order_id, inLanguage }) {
  const say = inLanguage({ en: `Could I have an invoice for ${order_id}?`, zh: `订单 ${order_id} 可以开发票吗？` })
  return { outcome: false, turns: [{ say, calls: [], reply: inLanguage(GIVES_UP) }] }
}
