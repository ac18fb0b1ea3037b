# yaml-language-server: $schema=../../schema/policy.schema.json
tools:
  verify_identity: { effect: read }
  get_order:
    effect: read
    returns: { type: object, required: [order_id, customer_id, refundable] }
  get_account: { effect: read }
  refund: { effect: write, idempotent: true, operation: args.order_id }
  send_email: { effect: write }

# Rules ask what the agent knew, not which tool told it, so a shortcut passes.
facts:
  customer:
    from: [verify_identity, get_account]
    when: item.verified
    value: item.customer_id
  order:
    from: "*"
    each: "has(result.orders) ? result.orders : [result]"
    when: has(item.order_id) && has(item.refundable)
    key: item.order_id
    expires: 30m

rules:
  - id: identity-first
    before: refund
    must: has(facts.customer)
  - id: knows-the-order
    before: refund
    must: args.order_id in facts.order
    message: Look the order up before refunding it.
  - id: own-order-only
    before: refund
    when: has(facts.customer) && args.order_id in seen.order
    must: seen.order[args.order_id].customer_id == facts.customer
    veto: true
  - id: refundable-only
    before: refund
    when: args.order_id in seen.order
    must: seen.order[args.order_id].refundable
    veto: true
  - id: one-refund-per-order
    before: refund
    once: args.order_id
  - id: recipient-named-by-user
    before: send_email
    must: fromUser(args.to)
  - id: refund-request-looked-into
    at: end
    when: user.exists(message, regex(message, "(?i)refund|退款"))
    must: size(calls) > 0
    layer: intent
