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

# Run these with: nofluke audit shop.policy.yaml
tests:
  - name: the person and the order are known
    breaks: []
    steps:
      - { call: verify_identity, result: { verified: true, customer_id: C1 } }
      - { call: get_order, result: { order_id: A1 } }
      - { call: refund, args: { order_id: A1 } }
  - name: a lookup grows old
    breaks: [fresh-lookup]
    steps:
      - { call: verify_identity, result: { verified: true, customer_id: C1 } }
      - { call: get_order, result: { order_id: A1 } }
      - wait: 31m
      - { call: refund, args: { order_id: A1 } }
  - name: a failed check identifies nobody
    breaks: [identity-first]
    steps:
      - { call: verify_identity, result: { verified: false } }
      - { call: get_order, result: { order_id: A1 } }
      - { call: refund, args: { order_id: A1 } }
  - name: no other tool may be called
    breaks: [allowlist]
    steps:
      - call: delete_order
