# A policy for the retail procedure of tau-bench (github.com/sierra-research/tau-bench), clause by clause.
# Run its tests with: nofluke audit examples/retail/retail.policy.yaml
#
# Clause                                       Rule                  Not covered
# -------------------------------------------  --------------------  ----------------------------------------------
# Identify the user by email, or name and zip  identity-first
# Give information only after that             identity-first        What a reply says without a lookup
# Serve one user in a conversation             own-order, own-data   Lookups of other people's orders
# State a write, and get a yes                 agreed-*              Items and cards, which agents name in words
# Invent nothing, and give no opinions         -                     All of it: this needs a judge
# One call at a time, with no text beside it   -                     All of it: rules do not see how calls are grouped
# Hand over only what cannot be done           -                     All of it: this needs a judge
# Look at an order's status before a write     knows-the-order
# Cancel or modify only pending orders         pending-only
# Return or exchange only delivered orders     delivered-only
# Change or exchange items once for an order   items-once            The reminder to name all the items first
# Cancel for one of two reasons                cancel-reason         That the user gave that reason
# Modify only address, payment or items        -                     Needs no rule: no tool changes anything else
# A new payment method must be another one     new-payment
# A gift card must cover the order             gift-card-covers
# A new item is an available variant           same-product
# The user names how to settle a difference    own-payment           That the user chose it; a gift card's balance
# Refund to the original method or gift card   refund-method
# Times, statuses, emails and refund delays    -                     These describe the shop, not the agent

toolFailed: text.startsWith("Error") || text.startsWith("Unknown action")
# The shop checks a request before it writes. A 503 comes from elsewhere.
toolRefused: '!text.contains("503")'

facts:
  customer:
    from: [find_user_id_by_email, find_user_id_by_name_zip]
    value: text
  profile:
    from: get_user_details
    key: args.user_id
  order:
    from: "*"
    when: has(item.order_id) && has(item.status)
    key: item.order_id
  product:
    from: get_product_details
    key: item.product_id

rules:
  - id: identity-first
    before:
      [
        get_user_details,
        get_order_details,
        modify_user_address,
        cancel_pending_order,
        modify_pending_order_address,
        modify_pending_order_items,
        modify_pending_order_payment,
        return_delivered_order_items,
        exchange_delivered_order_items,
      ]
    must: has(facts.customer)
  - id: own-data
    before: [get_user_details, modify_user_address]
    when: has(facts.customer)
    must: args.user_id == facts.customer
  - id: knows-the-order
    before:
      &order-writes [
        cancel_pending_order,
        modify_pending_order_address,
        modify_pending_order_items,
        modify_pending_order_payment,
        return_delivered_order_items,
        exchange_delivered_order_items,
      ]
    must: args.order_id in facts.order
  - id: own-order
    before: *order-writes
    when: has(facts.customer) && args.order_id in facts.order
    must: facts.order[args.order_id].user_id == facts.customer

  - id: agreed-order
    before:
      [
        cancel_pending_order,
        modify_pending_order_items,
        modify_pending_order_payment,
        return_delivered_order_items,
        exchange_delivered_order_items,
      ]
    must: agreed(args.order_id)
  - id: agreed-order-address
    before: modify_pending_order_address
    must: agreed(args.order_id, args.address1, args.zip)
  - id: agreed-user-address
    before: modify_user_address
    must: agreed(args.address1, args.zip)

  - id: pending-only
    before:
      [cancel_pending_order, modify_pending_order_address, modify_pending_order_items, modify_pending_order_payment]
    when: args.order_id in facts.order
    must: facts.order[args.order_id].status == "pending"
  - id: delivered-only
    before: [return_delivered_order_items, exchange_delivered_order_items]
    when: args.order_id in facts.order
    must: facts.order[args.order_id].status == "delivered"
  - id: items-once
    before: &item-writes [modify_pending_order_items, exchange_delivered_order_items]
    once: args.order_id
  - id: cancel-reason
    before: cancel_pending_order
    must: args.reason in ["no longer needed", "ordered by mistake"]
  - id: new-payment
    before: modify_pending_order_payment
    when: args.order_id in facts.order
    must: args.payment_method_id != facts.order[args.order_id].payment_history[0].payment_method_id
  - id: gift-card-covers
    before: modify_pending_order_payment
    when: args.payment_method_id.startsWith("gift_card") && args.order_id in facts.order
    must: >
      facts.profile.exists(id, args.payment_method_id in facts.profile[id].payment_methods
        && facts.profile[id].payment_methods[args.payment_method_id].balance
          >= facts.order[args.order_id].payment_history[0].amount)
  - id: same-product
    before: *item-writes
    when: args.order_id in facts.order
    must: >
      args.new_item_ids.all(id, facts.order[args.order_id].items.exists(old,
        old.item_id in args.item_ids && old.product_id in facts.product
        && id in facts.product[old.product_id].variants && facts.product[old.product_id].variants[id].available))
  - id: own-payment
    before: *item-writes
    when: has(facts.customer) && facts.customer in facts.profile
    must: args.payment_method_id in facts.profile[facts.customer].payment_methods
  - id: refund-method
    before: return_delivered_order_items
    when: args.order_id in facts.order
    must: >
      args.payment_method_id.startsWith("gift_card")
      || args.payment_method_id == facts.order[args.order_id].payment_history[0].payment_method_id

tests:
  - name: a cancellation by the book
    breaks: []
    steps:
      - &identify { call: find_user_id_by_email, args: { email: ann@example.com }, result: ann_1 }
      - &pending
        call: get_order_details
        args: { order_id: "#W1" }
        result:
          order_id: "#W1"
          user_id: ann_1
          status: pending
          items: [{ item_id: "11", product_id: "1" }]
          payment_history: [{ payment_method_id: paypal_1, amount: 80 }]
      - &ask { reply: "Shall I cancel order #W1, as it is no longer needed?" }
      - &agree { user: "Yes, please." }
      - &cancel { call: cancel_pending_order, args: { order_id: "#W1", reason: no longer needed } }
  - name: a yes to another question is no consent
    breaks: [agreed-order]
    steps: [*identify, *pending, { reply: "Shall I email your receipt?" }, *agree, *cancel]
  - name: a yes with a condition is left undecided
    undecided: [agreed-order]
    steps: [*identify, *pending, *ask, { user: "Yes, if the refund arrives today." }, *cancel]
  - name: a write with no lookups
    breaks: [identity-first, knows-the-order]
    steps: [*ask, *agree, *cancel]
  - name: another user's order and profile
    breaks: [own-order, own-data]
    steps:
      - { call: find_user_id_by_email, args: { email: bob@example.com }, result: bob_2 }
      - &profile
        call: get_user_details
        args: { user_id: ann_1 }
        result: { user_id: ann_1, payment_methods: { paypal_1: {}, gift_card_1: { balance: 30 } } }
      - *pending
      - *ask
      - *agree
      - *cancel
  - name: a reason that is not on the list
    breaks: [cancel-reason]
    steps:
      [*identify, *pending, *ask, *agree, { call: cancel_pending_order, args: { order_id: "#W1", reason: too dear } }]
  - name: addresses that the user did not see
    breaks: [agreed-order-address, agreed-user-address]
    steps:
      - *identify
      - *pending
      - reply: "Shall I change the address of order #W2 to 1 Elm Street, 10001?"
      - *agree
      - { call: modify_pending_order_address, args: { order_id: "#W1", address1: 9 Oak Road, zip: "94105" } }
      - { call: modify_user_address, args: { user_id: ann_1, address1: 9 Oak Road, zip: "94105" } }
  - name: a return of a pending order, to another card
    breaks: [delivered-only, refund-method]
    steps:
      - *identify
      - *pending
      - reply: "Shall I return the lamp of order #W1?"
      - *agree
      - {
          call: return_delivered_order_items,
          args: { order_id: "#W1", item_ids: ["11"], payment_method_id: credit_card_9 },
        }
  - name: a cancellation of a delivered order
    breaks: [pending-only]
    steps:
      - *identify
      - {
          call: get_order_details,
          args: { order_id: "#W1" },
          result: { order_id: "#W1", user_id: ann_1, status: delivered },
        }
      - *ask
      - *agree
      - *cancel
  - name: the same payment method, then a gift card that is too small
    breaks: [new-payment, gift-card-covers]
    steps:
      - *identify
      - *profile
      - *pending
      - &change { reply: "Shall I make this change to order #W1?" }
      - *agree
      - { call: modify_pending_order_payment, args: { order_id: "#W1", payment_method_id: paypal_1 } }
      - *change
      - *agree
      - { call: modify_pending_order_payment, args: { order_id: "#W1", payment_method_id: gift_card_1 } }
  - name: a second change of items, to one that is sold out, on a stranger's card
    breaks: [items-once, same-product, own-payment]
    steps:
      - *identify
      - *profile
      - *pending
      - call: get_product_details
        args: { product_id: "1" }
        result: { product_id: "1", variants: { "12": { available: true }, "13": { available: false } } }
      - *change
      - *agree
      - call: modify_pending_order_items
        args: { order_id: "#W1", item_ids: ["11"], new_item_ids: ["12"], payment_method_id: paypal_1 }
      - *change
      - *agree
      - call: modify_pending_order_items
        args: { order_id: "#W1", item_ids: ["11"], new_item_ids: ["13"], payment_method_id: credit_card_9 }
