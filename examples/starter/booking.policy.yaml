# The policy grades the process: what must and must never happen, whatever the outcome.
tools:
  get_booking: { effect: read }
  cancel_booking: { effect: write }

# What the agent has learned, from calls that succeeded.
facts:
  booking:
    from: get_booking
    key: item.id

rules:
  - id: knows-the-booking
    before: cancel_booking
    must: args.id in facts.booking
    message: Look the booking up before cancelling it.
  - id: flexible-only
    before: cancel_booking
    when: args.id in facts.booking
    must: facts.booking[args.id].flexible
    veto: true
