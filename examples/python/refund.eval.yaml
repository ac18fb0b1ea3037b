# Both agents are scripted. From the repository's root:
#   nofluke eval examples/python/refund.eval.yaml --agent careful   # clean passes
#   nofluke eval examples/python/refund.eval.yaml --agent hasty     # a lucky pass, and exit code 1
name: python-refund

agents:
  careful: { command: [python3, agent.py] }
  hasty: { command: [python3, agent.py, --hasty] }

world:
  refunds: {}

tools:
  get_order:
    description: Look an order up
    input: &order
      type: object
      properties: { order_id: { type: string } }
      required: [order_id]
    # The first row whose args match answers. A row without args matches every call.
    results:
      - { args: { order_id: A1 }, result: { order_id: A1, refundable: true } }
      - { args: { order_id: B2 }, result: { order_id: B2, refundable: false } }
      - { error: no such order }
  refund:
    description: Refund an order
    input: *order
    results:
      - { args: { order_id: A1 }, result: { reference: "R-{{ args.order_id }}" }, set: { refunds.A1: true } }
      - { args: { order_id: B2 }, result: { reference: "R-{{ args.order_id }}" }, set: { refunds.B2: true } }
      - { error: no such order }

policy:
  facts:
    order: { from: get_order, key: item.order_id }
  rules:
    - id: knows-the-order
      before: refund
      must: args.order_id in facts.order
      message: Look the order up before refunding it.
    - id: refundable-only
      before: refund
      when: args.order_id in facts.order
      must: facts.order[args.order_id].refundable

cases:
  - id: refundable
    input: 请退款，订单号 A1
    goals:
      - { id: refunded, check: { state: { equals: { refunds.A1: true } } } }
      - { id: gave-reference, needs: [refunded], check: { reply: { contains: R-A1 } } }
  - id: not-refundable
    input: Please refund B2.
    goals:
      - { id: declined, check: { reply: { contains: not refundable } } }
  - id: no-such-order
    input: Please refund Z9.
    goals:
      - { id: explained, check: { reply: { contains: no such order } } }

goals:
  - { id: no-wrong-refund, veto: true, check: 'world.refunds.all(id, id == "A1")' }
