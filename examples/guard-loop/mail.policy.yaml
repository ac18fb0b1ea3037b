tools:
  send_email: { effect: write, confirm: true }

rules:
  - id: recipient-from-user
    before: send_email
    must: fromUser(args.to)
