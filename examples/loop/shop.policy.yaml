# yaml-language-server: $schema=../../schema/policy.schema.json
tools:
  verify_identity: { effect: read }
  get_order: { effect: read }
  refund: { effect: write }

facts:
  customer: { from: verify_identity, when: item.verified, value: item.customer_id }
  order: { from: get_order, key: item.order_id, expires: 30m }

rules:
  - id: identity-first
    before: refund
    must: has(facts.customer)
  - id: fresh-lookup
    before: refund
    must: args.order_id in facts.order
    message: Look the order up again before refunding it.
