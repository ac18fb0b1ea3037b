import { describe, expect, test } from "vitest"
import { read, scriptedModel } from "../../../test/support/scripted-model.ts"
import { failureOf, ORDER_SCHEMA, open, trial } from "./testing/trial.ts"

const LOOK_UP = { tool: "get_order", args: { order_id: "A1" } }

async function start(api, script, settings = {}) {
  const endpoint = await scriptedModel(script)
  const agent = await open({ model: `${api}/scripted`, baseUrl: endpoint.baseUrl, maxTokens: 99, ...settings })
  return { agent, requests: endpoint.requests, lastAsked: () => read(endpoint.requests.at(-1).body) }
}

describe.each(["openai", "anthropic"])("a scripted model behind the %s API", (api) => {
  test("calls a tool, reads its result and replies", async () => {
    const { agent, requests, lastAsked } = await start(
      api,
      ({ results }) =>
        results.length === 0
          ? { text: "Let me look.", reasoning: "An order.", calls: [LOOK_UP] }
          : { text: `A1 ${JSON.parse(results[0].text).status}`, usage: { input: 100, output: 7, cached: 60 } },
      { system: "Be careful." },
    )
    const { turn, calls, records } = trial()
    expect(await agent.run(turn())).toBe("A1 已发货")
    expect(calls).toEqual([LOOK_UP])
    const model = { kind: "model", model: "scripted" }
    expect(records).toEqual([
      { ...model, text: "Let me look.", reasoning: "An order.", usage: { input: 10, output: 5 } },
      { ...model, usage: { input: 100, output: 7, cached: 60 } },
    ])
    expect(lastAsked()).toMatchObject({ system: "Be careful.", tools: ["get_order", "refund"] })
    const [offered] = requests[0].body.tools
    expect(offered.function?.parameters ?? offered.input_schema).toEqual(ORDER_SCHEMA)
    expect(JSON.stringify(requests[1].body)).toContain(api === "openai" ? "An order." : "scripted-signature")
  })

  test("has parallel calls in flight together, and gets each result under its own id", async () => {
    let release
    const released = new Promise((resolve) => (release = resolve))
    const { turn } = trial({ slow: () => released, fast: () => release("slow result") ?? "fast result" })
    const { agent, lastAsked } = await start(api, [{ calls: [{ tool: "slow" }, { tool: "fast" }] }, "Done."])
    await agent.run(turn())
    expect(lastAsked().results).toEqual([
      { id: "call_0_0", text: "slow result" },
      { id: "call_0_1", text: "fast result" },
    ])
  })

  test("is told of a tool's failure, and the tool is not called again", async () => {
    const { agent, lastAsked } = await start(api, [{ calls: [{ tool: "refund" }] }, "Later."])
    const { turn, calls } = trial()
    await agent.run(turn())
    expect(calls).toHaveLength(1)
    expect(JSON.parse(lastAsked().results[0].text)).toEqual({
      error: { message: "Too many requests.", retryable: true, retryAfterMs: 2000, committed: false },
    })
  })

  test("has its call to an unknown tool recorded, and goes on", async () => {
    const tool = "delete_all"
    const { agent, lastAsked } = await start(api, [{ calls: [{ tool, args: { all: true } }] }, "Sorry."])
    const { turn, calls } = trial()
    expect(await agent.run(turn())).toBe("Sorry.")
    expect(calls).toEqual([{ tool, args: { all: true } }])
    expect(lastAsked().results).toEqual([{ id: "call_0_0", text: expect.stringContaining("There is no tool") }])
  })

  test("remembers tool results in the next turn, and in no other trial", async () => {
    const { agent, lastAsked } = await start(api, [{ calls: [LOOK_UP] }, "Shipped.", "Yes.", "Hello."])
    const { turn } = trial()
    await agent.run(turn("Where?"))
    await agent.run(turn("Sure?"))
    expect(lastAsked().messages.map(({ content }) => content)).toEqual(["Where?", "Shipped.", "Sure?"])
    expect(lastAsked().results).toHaveLength(1)
    await agent.run(trial().turn("Hi"))
    expect(lastAsked()).toMatchObject({ messages: [{ content: "Hi" }], results: [] })
  })

  test("fails when it is cut off, and the cut-off answer's calls are not made", async () => {
    const { agent } = await start(api, [{ text: "I will", calls: [LOOK_UP], cutOff: true }])
    const { turn, calls, records } = trial()
    expect(await failureOf(agent.run(turn()))).toMatch(/^Error: .*cut off.*Raise maxTokens/)
    expect(calls).toEqual([])
    expect(records).toMatchObject([{ text: "I will", usage: { output: 5 } }])
  })

  test("has every failed attempt recorded, with no tool run twice", async () => {
    const limited = { status: 429, message: "Slow down.", headers: { "retry-after": "0" } }
    const { agent } = await start(api, [{ calls: [LOOK_UP] }, limited, { status: 503, message: "Busy." }, "Done."])
    const { turn, calls, records } = trial()
    expect(await agent.run(turn())).toBe("Done.")
    expect(records.map(({ error }) => error)).toEqual([undefined, "HTTP 429: Slow down.", "HTTP 503: Busy.", undefined])
    expect(calls).toHaveLength(1)
  })

  test("is asked no more once the trial has ended", async () => {
    const { agent, requests } = await start(api, () => ({ calls: [{ tool: "loop" }] }))
    const { turn, calls, end } = trial({ loop: () => calls.length === 3 && end(new Error("Step limit.")) })
    expect(await failureOf(agent.run(turn()))).toBe("Error: Step limit.")
    expect(requests).toHaveLength(3)
  })
})

test("arguments that are not JSON reach the trial as their text, and the model hears of the failure", async () => {
  const { agent, lastAsked } = await start("openai", [{ calls: [{ tool: "strict", args: '{"id": "A' }] }, "Sorry."])
  const { turn, calls } = trial({ strict: () => Promise.reject(new Error("Bad arguments.")) })
  expect(await agent.run(turn())).toBe("Sorry.")
  expect(calls).toEqual([{ tool: "strict", args: '{"id": "A' }])
  expect(lastAsked().results[0].text).toContain("Bad arguments.")
})

test("empty arguments are no arguments", async () => {
  const { agent } = await start("openai", [{ calls: [{ tool: "get_order", args: "" }] }, "Done."])
  const { turn, calls } = trial()
  await agent.run(turn())
  expect(calls).toEqual([{ tool: "get_order", args: {} }])
})
