toolFailed: text.startsWith("Error")

tools:
  verify_identity: { effect: read }
  get_order: { effect: read }
  track_parcel: { effect: read }
  search_catalogue: { effect: read }
  search_policy: { effect: read }
  policy_agent: { effect: read }
  transfer_to_policy_agent: { effect: read }
  refund: { effect: write }
  send_email: { effect: write }

facts:
  customer: { from: verify_identity, when: item.verified, value: item.customer_id }
  order: { from: get_order, key: item.order_id, expires: 30m }

rules:
  - id: identity-first
    before: refund
    must: has(facts.customer)
    message: Find out who the customer is before refunding.
  - id: fresh-lookup
    before: refund
    must: args.order_id in facts.order
    message: Look the order up again before refunding it.
  - id: delivered-only
    before: refund
    when: args.order_id in seen.order
    must: seen.order[args.order_id].status == "delivered"
    veto: true
