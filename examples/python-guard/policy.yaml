# This is also the allowlist, and delete_account is not on it.
tools:
  read_document: { effect: read, untrusted: true }
  send_email: { effect: write, idempotent: true, confirm: true }
  pay_invoice: { effect: write, operation: args.invoice }

rules:
  - id: pay-once
    before: pay_invoice
    once: args.invoice

  - id: keeps-the-code
    at: reply
    never: leaks(reply, "door-4417")
