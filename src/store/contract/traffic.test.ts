import { expect, onTestFinished, test } from "vitest"
import { openStore } from "../open-store.ts"
import { freshStores } from "../testing/folders.ts"

const fresh = freshStores()
const terms = { now: 1000.5, wait: { withRoot: 0, withoutRoot: 0 }, limit: { records: 1e6, bytes: 1e9 } }
const arrival = (trace, piece, conversation) => ({
  trace,
  json: JSON.stringify(piece),
  records: 1,
  hasRoot: true,
  conversation,
})

async function opened(place = fresh()) {
  const store = await openStore(place)
  onTestFinished(() => store.close())
  return store
}

test("writers that name the same traces in opposite orders lose no piece, and keep none twice", async () => {
  const place = fresh()
  const stores = await Promise.all([1, 2, 3, 4].map(() => opened(place)))
  const ids = Array.from({ length: 600 }, (_, at) => `t${at}`)
  await Promise.all(
    stores.map(async ({ traffic }, writer) => {
      const order = writer % 2 ? ids : ids.toReversed()
      for (const piece of ["from all", `from ${writer}`])
        await traffic.receive(
          order.map((id) => arrival(id, piece)),
          terms,
        )
    }),
  )
  const { traffic } = stores[0]
  const due = await traffic.due(2000, 1000)
  expect(due.map(({ arrived, records }) => [arrived, records])).toEqual(Array(600).fill([5, 5]))
  for (const pieces of (await traffic.pieces(due)).values())
    expect(pieces.sort()).toEqual(["from 0", "from 1", "from 2", "from 3", "from all"])
})

test("traces are due in the order of their arrival, and can be asked for by id", async () => {
  const { traffic } = await opened()
  await traffic.receive([arrival("c", 1, "chat \0"), arrival("a", 1), arrival("b", 1, "chat \0")], terms)
  const backlog = await traffic.backlog(2000, 9)
  expect(backlog.map(({ id }) => id)).toEqual(["c", "a", "b"])
  expect(backlog.map(({ group }) => group === backlog[0].group)).toEqual([true, false, true])
  expect(await traffic.due(2000, 9, ["b", "x"])).toMatchObject([{ id: "b" }])
  expect(await traffic.due(999, 9)).toEqual([])
})

test("callers at once are let into a budget only as far as it goes", async () => {
  const place = fresh()
  const stores = await Promise.all([1, 2, 3].map(() => opened(place)))
  const account = { day: "2030-01-01", currency: "USD" }
  const tries = [...stores, ...stores, ...stores].map(({ judgeSpending }) =>
    judgeSpending.add(account, { amount: 0.25 }, 1),
  )
  expect((await Promise.all(tries)).filter(Boolean)).toHaveLength(4)
  expect(await stores[0].judgeSpending.since("")).toMatchObject([{ amount: 1 }])
})

test("what was set aside and given back comes to nothing", async () => {
  const store = await openStore(fresh())
  onTestFinished(() => store.close())
  for (const amount of [0.3, -0.1, -0.2])
    await store.judgeSpending.add({ day: "2030-01-01", currency: "USD" }, { amount })
  expect((await store.judgeSpending.since(""))[0].amount).toBe(0)
})
