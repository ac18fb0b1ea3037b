import { expect, onTestFinished, test } from "vitest"
import { traces, turn } from "../../test/support/spans.ts"
import { piecesOf } from "../sources/otlp/wire/decode.ts"
import { scratchFolders } from "../store/testing/folders.ts"
import { openMonitor } from "./monitor.ts"
import { receive } from "./receive.ts"
import { settleSome } from "./settle.ts"

const { fresh } = scratchFolders()
const HOUR = 3_600_000

async function opened(store = fresh()) {
  const redaction = { key: Buffer.from("key"), patterns: [], values: [] }
  const monitor = await openMonitor({ store, settleMs: HOUR, idleMs: HOUR, redaction })
  onTestFinished(() => monitor.store.close())
  const { traffic } = monitor.store
  return {
    monitor,
    traffic,
    send: (spans) => receive(monitor, piecesOf("traces", traces(spans)).pieces),
    settle: (hours = 7) => settleSome(monitor, Date.now() + hours * HOUR),
    runs: async () => (await traffic.list({}, 10)).runs,
    /** Lets something happen between the next settling's reading and its writing. */
    meanwhile(act) {
      const { publish } = traffic
      traffic.publish = async (publication) => {
        traffic.publish = publish
        await act()
        return publish(publication)
      }
    },
  }
}

test("a trace settles after a quiet time, which is longer without its root", async () => {
  const { send, settle } = await opened()
  await send([...turn(), ...turn().slice(0, -1)])
  expect([await settle(0.5), await settle(1.5), await settle(5.5), await settle(6.5)]).toEqual([0, 1, 0, 1])
})

test("spans that arrive while their trace is being settled are not passed over", async () => {
  const { send, settle, meanwhile, runs } = await opened()
  const spans = turn({ conversation: "c1" })
  await send(spans.slice(0, -1))
  meanwhile(() => send(spans.slice(-1)))
  expect([await settle(), await settle(), await settle()]).toEqual([1, 1, 0])
  expect(await runs()).toMatchObject([{ conversationId: "c1", revision: 2 }])
})

test("a conversation that is deleted while it is being settled does not come back", async () => {
  const { send, settle, meanwhile, runs, traffic } = await opened()
  await send(turn({ conversation: "c1" }))
  meanwhile(() => traffic.forget({ conversation: "c1" }))
  await settle()
  expect([await runs(), await traffic.pending()]).toEqual([[], 0])
})

test("two processes that settle one conversation make one run", async () => {
  const store = fresh()
  const [one, other] = [await opened(store), await opened(store)]
  await one.send(turn({ conversation: "c1", say: "First" }))
  one.meanwhile(async () => {
    await other.send(turn({ conversation: "c1", say: "Second", reply: "Last" }))
    await other.settle()
  })
  await one.settle()
  expect(await one.runs()).toMatchObject([{ input: "First", output: "Last", revision: 1 }])
})
