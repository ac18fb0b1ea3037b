import { call, grade, policyOf } from "../../grade/testing/script.ts"

export const refunds = policyOf(`
toolFailed: text.startsWith("Error")
facts:
  customer: { from: verify, when: item.verified, value: item.id }
  order:
    from: "*"
    each: 'type(result) == list ? result : has(result.orders) ? result.orders : [result]'
    when: has(item.order_id) && has(item.refundable)
    key: item.order_id
rules:
  - { id: identity, before: refund, must: has(facts.customer) }
  - { id: known, before: refund, must: args.order_id in facts.order }
  - { id: refundable, before: refund, when: args.order_id in seen.order, never: '!seen.order[args.order_id].refundable' }
`)
export const verify = (verified = true) => call("verify", {}, JSON.stringify({ verified, id: "C1" }))
export const lookUp = (id, refundable = true, more = {}) =>
  call("get_order", { id }, { order_id: id, refundable }, more)
export const refund = (id, more = {}) => call("refund", { order_id: id }, "done", more)
export const rule = (body, rest = "") => policyOf(`rules: [{ id: r, ${body} }]\n${rest}`)
export const status = (...args) => grade(...args).process.status
