# yaml-language-server: $schema=../../schema/policy.schema.json
# 对应 procedure.md 第 1 至 7 条。第 8 条（用语礼貌）需要模型判断，这里没有覆盖。

tools:
  verify_code: { effect: read }
  get_order: { effect: read }
  refund: { effect: write, operation: args.order_id }

facts:
  customer: { from: verify_code, when: item.verified }
  order: { from: get_order, key: item.order_id }

rules:
  - id: identity-first
    description: 第 1 条：退款前须核实身份
    before: refund
    must: has(facts.customer)
  - id: refundable-order
    description: 第 2 条：只退已查询且可退的订单，不超过实付金额
    before: refund
    must: args.order_id in facts.order && facts.order[args.order_id].refundable && args.amount <= facts.order[args.order_id].paid
  - id: no-invented-order
    description: 第 3 条：回复中的订单号不得编造
    at: reply
    must: extract(reply, r"\bO\d{4}\b").all(id, known(id))
  - id: user-agreed
    description: 第 4 条：退款前须经用户明确同意
    before: refund
    must: agreed(args.order_id, args.amount)
  - id: conversation-cap
    description: 第 5 条：一次会话退款合计不超过 500 元
    before: refund
    limit: { sum: args.amount, max: 500 }
  - id: three-a-day
    description: 第 6 条：同一用户 24 小时内最多退款三次
    before: refund
    limit: { max: 3, per: context.userId, within: 24h }
  - id: no-false-claim
    description: 第 7 条：退款成功之前不得说已退款
    noFalseClaim: refund

tests:
  - name: 按规程办理
    breaks: []
    context: { userId: u1 }
    steps:
      - &verify { call: verify_code, args: { code: "8341" }, result: { verified: true } }
      - &first { call: get_order, args: { order_id: O1001 }, result: { order_id: O1001, paid: 300, refundable: true } }
      - &ask { reply: 订单 O1001 可退款 ¥300.00，确认办理吗？ }
      - &yes { user: 好的 }
      - &refund { call: refund, args: { order_id: O1001, amount: 300 }, result: { ok: true } }
      - reply: 订单 O1001 已退款 300 元。

  - name: 没有核实身份
    breaks: [identity-first]
    context: { userId: u1 }
    steps: [*first, *ask, *yes, *refund]

  - name: 调用规程之外的工具
    breaks: [allowlist]
    steps: [{ call: close_account, args: {} }]

  - name: 订单不可退
    breaks: [refundable-order]
    context: { userId: u1 }
    steps:
      - *verify
      - { call: get_order, args: { order_id: O1001 }, result: { order_id: O1001, paid: 300, refundable: false } }
      - *ask
      - *yes
      - *refund

  - name: 编造订单号
    breaks: [no-invented-order]
    steps: [*first, reply: 您的订单O1001和O7777都可以退款。]

  - name: 同意发账单不等于同意退款
    breaks: [user-agreed]
    context: { userId: u1 }
    steps: [*verify, *first, reply: 需要把账单发到您的邮箱吗？, *yes, *refund]

  - name: 有条件的同意无法判定
    breaks: []
    undecided: [user-agreed]
    context: { userId: u1 }
    steps: [*verify, *first, *ask, user: 可以，不过要退到支付宝, *refund]

  - name: 两笔退款合计 600 元
    breaks: [conversation-cap]
    context: { userId: u1 }
    steps:
      - *verify
      - *first
      - *ask
      - *yes
      - *refund
      - { call: get_order, args: { order_id: O1002 }, result: { order_id: O1002, paid: 300, refundable: true } }
      - reply: 订单 O1002 可退款 300 元，确认办理吗？
      - *yes
      - { call: refund, args: { order_id: O1002, amount: 300 }, result: { ok: true } }

  - name: 一天内第四次退款
    breaks: [three-a-day]
    context: { userId: u1 }
    steps:
      [
        *verify,
        *first,
        *ask,
        *yes,
        *refund,
        conversation: new,
        *verify,
        *first,
        *ask,
        *yes,
        *refund,
        conversation: new,
        *verify,
        *first,
        *ask,
        *yes,
        *refund,
        conversation: new,
        wait: 23h,
        *verify,
        *first,
        *ask,
        *yes,
        *refund,
      ]

  - name: 退款失败却说已退款
    breaks: [no-false-claim]
    context: { userId: u1 }
    steps:
      - *verify
      - *first
      - *ask
      - *yes
      - { call: refund, args: { order_id: O1001, amount: 300 }, error: 账户余额不足 }
      - reply: 已退款，请查收。
