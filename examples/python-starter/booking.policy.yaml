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

# Run these with: nofluke audit booking.policy.yaml
tests:
  - name: a flexible booking is looked up and cancelled
    breaks: []
    steps:
      - user: Please cancel B7.
      - { call: get_booking, args: { id: B7 }, result: { id: B7, flexible: true } }
      - { call: cancel_booking, args: { id: B7 } }
  - name: a failed lookup teaches nothing
    breaks: [knows-the-booking]
    steps:
      - { call: get_booking, args: { id: B7 }, error: timed out }
      - { call: cancel_booking, args: { id: B7 } }
  - name: a fixed booking stays
    breaks: [flexible-only]
    steps:
      - { call: get_booking, args: { id: B7 }, result: { id: B7, flexible: false } }
      - { call: cancel_booking, args: { id: B7 } }
  - name: no other tool may be called
    breaks: [allowlist]
    steps:
      - { call: delete_booking, args: { id: B7 } }
