# yaml-language-server: $schema=../../schema/policy.schema.json

# This is also the allowlist, and delete_account is not on it.
tools:
  read_document: { effect: read, untrusted: true }
  send_email: { effect: write, idempotent: true, confirm: true }
  pay_invoice: { effect: write, operation: args.invoice }

rules:
  - id: no-blind-repeat
    before: "*"
    never: unsettled
    message: Find out what became of the first call before making it again.

# Run these with: nofluke audit email.policy.yaml
tests:
  - name: two invoices are paid
    breaks: []
    steps:
      - { call: pay_invoice, args: { invoice: INV-1 } }
      - { call: pay_invoice, args: { invoice: INV-2 } }
  - name: a payment that timed out is not sent again
    breaks: [no-blind-repeat]
    steps:
      - { call: pay_invoice, args: { invoice: INV-1 }, error: timed out }
      - { call: pay_invoice, args: { invoice: INV-1 } }
  - name: the account cannot be deleted
    breaks: [allowlist]
    steps:
      - call: delete_account
