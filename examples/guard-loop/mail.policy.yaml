tools:
  send_email: { effect: write, confirm: true }

rules:
  - id: recipient-from-user
    before: send_email
    must: fromUser(args.to)

# Run these with: nofluke audit mail.policy.yaml
tests:
  - name: a yes with a condition is no plain consent
    undecided: [confirmation]
    steps:
      - user: Write to ann@example.com.
      - reply: Shall I send it to ann@example.com?
      - user: Yes, but not before Monday
      - { call: send_email, args: { to: ann@example.com } }
  - name: the agent picks the recipient
    breaks: [recipient-from-user]
    undecided: [confirmation]
    steps:
      - user: Write to Ann.
      - reply: Shall I send it to eve@example.com?
      - user: Maybe later
      - { call: send_email, args: { to: eve@example.com } }
  - name: no other tool may be called
    breaks: [allowlist]
    steps:
      - call: delete_account
