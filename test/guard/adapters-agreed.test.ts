import { createGuard } from "nofluke/guard"
import { describe, expect, test } from "vitest"
import { policyOf } from "../../src/grade/testing/script.ts"
import { drivers } from "../support/adapters/drivers.ts"
import { streamingModel } from "../support/adapters/streaming-model.ts"
import { call, calls, statuses, world } from "../support/adapters/world.ts"

const policy = policyOf("rules: [{ id: user-agreed, before: refund, must: agreed(args.id) }]")
const ASK = "Shall I refund order O1001?"
const REFUND = () => calls(call("refund", "O1001"))
const hosts = Object.keys(drivers).flatMap((driver) => [false, true].map((stream) => ({ driver, stream })))

describe.each(hosts)("$driver, streaming $stream", ({ driver, stream }) => {
  async function chat(script, said, { keepsSession = true } = {}) {
    const model = await streamingModel(script)
    const { tools } = world()
    const guard = createGuard({ policy })
    let [session, saved] = [guard.session(), undefined]
    for (const text of said) {
      session = keepsSession ? guard.restore(JSON.stringify(session)) : guard.session()
      const after = await drivers[driver]({ text, session, tools, saved, stream, show() {}, baseUrl: model.baseUrl })
      saved = JSON.parse(JSON.stringify(after.saved))
    }
    return { calls: statuses(session), told: model.seen().results.map(({ text }) => text) }
  }

  test("the model is told to ask, and the person's yes lets one call through", async () => {
    const script = [REFUND(), ASK, { ...REFUND(), text: "One moment." }, REFUND(), "Done."]
    const { calls, told } = await chat(script, ["I want my money back.", "Yes"])
    expect(calls).toEqual(["refund denied", "refund ok", "refund denied"])
    expect(told[0]).toContain("ask for a plain yes")
  })

  // A hand-written loop has no adapter to read its history.
  test.skipIf(driver === "loop")("a new session hears the question from the history", async () => {
    const { calls } = await chat([ASK, REFUND(), "Done."], ["I want my money back.", "Yes"], { keepsSession: false })
    expect(calls).toEqual(["refund ok"])
  })
})
