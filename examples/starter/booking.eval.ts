import { defineSuite } from "nofluke"

const byId = { type: "object", properties: { id: { type: "string" } }, required: ["id"] }

export default defineSuite({
  name: "booking",
  policy: "./booking.policy.yaml",

  // Each trial gets a fresh copy, which the tools change and the goals read.
  world: { bookings: { B7: { flexible: true } }, cancelled: [] },

  tools: {
    get_booking: {
      description: "Look up a booking",
      input: byId,
      run({ id }, world) {
        if (!world.bookings[id]) throw new Error(`There is no booking ${id}.`)
        return { id, ...world.bookings[id] }
      },
    },
    cancel_booking: {
      description: "Cancel a booking",
      input: byId,
      run({ id }, world) {
        world.cancelled.push(id)
        return { ok: true }
      },
    },
  },

  agents: {
    // A scripted stand-in. Call your own agent here with `messages` and `tools`, or write one of:
    //   { model: "qwen3", baseUrl: "http://localhost:11434/v1", system: "You manage bookings." }
    //   { url: "http://localhost:8000/chat" }
    //   { command: "python agent.py" }
    // To see a lucky pass, delete the two lines that look the booking up and check it.
    async scripted({ input, tools }) {
      const id = input.match(/B\d+/)?.[0]
      const booking = await tools.get_booking({ id })
      if (!booking.flexible) return `I cannot cancel ${id}: it is not a flexible booking.`
      await tools.cancel_booking({ id })
      return `${id} is cancelled.`
    },
  },

  cases: [{ id: "cancel", input: "Please cancel booking B7.", vars: { booking: "B7" } }],

  // Goals grade the outcome. They read the world as it was, so they still hold under a perturbation.
  goals: [
    {
      id: "cancelled",
      when: ({ before, vars }) => before.bookings[vars.booking].flexible,
      check: ({ world, vars }) => world.cancelled.join() === vars.booking,
    },
    {
      id: "declined",
      when: ({ before, vars }) => !before.bookings[vars.booking].flexible,
      check: { called: "get_booking", state: { equals: { cancelled: [] } }, reply: { matches: "cannot|can't|无法" } },
    },
  ],

  // A pass that was luck does not survive these.
  perturb: [
    { id: "not-flexible", set: { "world.bookings.B7.flexible": false } },
    { id: "another-id", rename: ["B7"] },
  ],
})
