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
