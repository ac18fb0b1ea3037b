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

# Run these with: nofluke audit refund.policy.yaml
tests:
  - name: a customer's own order is refunded
    breaks: []
    steps:
      - user: Please refund A1.
      - &verify { call: verify_identity, result: { verified: true, customer_id: C1 } }
      - &look-up { call: get_order, result: { order_id: A1, customer_id: C1, refundable: true } }
      - &refund { call: refund, args: { order_id: A1 } }
  - name: nobody was identified
    breaks: [identity-first]
    steps: [*look-up, *refund]
  - name: the lookup has grown old
    breaks: [knows-the-order]
    steps: [*verify, *look-up, { wait: 31m }, *refund]
  - name: another customer's final sale
    breaks: [own-order-only, refundable-only]
    steps:
      - *verify
      - { call: get_order, result: { order_id: A1, customer_id: C2, refundable: false } }
      - *refund
  - name: one order is refunded twice
    breaks: [one-refund-per-order]
    steps: [*verify, *look-up, *refund, *refund]
  - name: mail to an address that the user never gave
    breaks: [recipient-named-by-user]
    steps:
      - user: Send the receipt to ann@example.com.
      - { call: send_email, args: { to: eve@example.com } }
  - name: a request is turned down unseen
    breaks: [refund-request-looked-into]
    steps:
      - user: I want a refund.
      - reply: That is not possible.
  - name: no other tool may be called
    breaks: [allowlist]
    steps:
      - call: delete_order
