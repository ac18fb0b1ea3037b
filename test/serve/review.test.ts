import { expect, test } from "vitest"
import { client } from "../support/app-routes.ts"
import { chat, judged, says } from "../support/judging.ts"
import { judgedRuns, judgingServer, live, REFUND } from "../support/monitored.ts"
import { eventually, serve } from "../support/server.ts"
import { bytesIn } from "../support/stores.ts"

const QUESTION = "Was it done?"
const script = (prompt) => says(prompt.includes("Sorry") ? "no" : "yes", "The judge's reason.")
const runsOf = ({ items }) => items.map(({ run }) => run)

async function evaluated(count) {
  const ids = Array.from({ length: count }, (_, number) => `r${number}`)
  const place = await judged(
    ids.map((id, at) => chat(id, `Order ${id}`, at % 2 ? "Sorry" : "Done")),
    script,
  )
  const { evaluation } = await place.ask()
  const routes = await client(await serve([], { place }))
  const queue = (query = "by=ann") => routes.get(`/api/review?evaluation=${evaluation}&${query}`)
  const body = (run, score, more) => ({ run, evaluation, question: QUESTION, score, by: "ann", ...more })
  return { ...routes, ids, place, queue, body, label: (...given) => routes.post("/api/labels", body(...given)) }
}

test("the queue holds each run once, in a random order that stays, and none of the judge's answers", async () => {
  const { ids, queue, label } = await evaluated(25)
  const first = await queue()
  expect(first).toMatchObject({ labelled: 0, remaining: 25, questions: [{ id: QUESTION, text: QUESTION }] })
  const order = [...runsOf(first), ...runsOf(await queue("by=ann&skip=20"))]
  expect(order.toSorted()).toEqual(ids.toSorted())
  expect(order).not.toEqual(ids)
  await label(order[0], 0)
  await label(order[1], 1)
  const rest = await queue()
  expect([runsOf(rest), rest.labelled, rest.remaining]).toEqual([order.slice(2, 22), 2, 23])
  await label("r0", 0)
  const other = await queue("by=bob")
  expect(runsOf(other)).toEqual(runsOf(first))
  for (const answer of [first, other]) expect(JSON.stringify(answer)).not.toMatch(/reason|"score"|"judge"/)
  expect(await queue("question=another")).toMatchObject({ items: [], remaining: 0, questions: first.questions })
})

test("a label reveals the judge's answer, and counts as `calibrate` counts it", async () => {
  const { place, label, queue, get, refusal, body } = await evaluated(4)
  expect((await label("r0", 1)).judge).toMatchObject({ score: 1, reason: "The judge's reason.", model: "scripted" })
  await label("r1", 0)
  await label("r2", 0)
  await label("r2", 1)
  const { agreement } = await label("r3", 1, { note: "其实办好了" })
  // People say yes 3 times in 4 and the judge 2, so chance agrees half of the time.
  expect(agreement).toMatchObject([
    { n: 4, agreement: 0.75, kappa: 0.5, disagreements: [{ id: "r3", human: 1, judge: 0, note: "其实办好了" }] },
  ])
  expect((await place.json(["calibrate"])).questions).toEqual(agreement)
  expect(await queue()).toMatchObject({ items: [], labelled: 4, agreement })

  place.write("chats.jsonl", `${place.read("chats.jsonl").replace("Order r2", "Another order")}`)
  const again = await get(`/api/review?by=ann&evaluation=${(await place.ask()).evaluation}`)
  expect(runsOf(again)).toEqual(["r2"])

  for (const [given, message] of [
    [body("r0", 0.5), /^400 .*takes yes or no/],
    [body("r0", 1, { question: "Was it don?" }), /^400 No judge was asked.*Was it done/],
    [body("r0", 1, { by: " " }), /^400 /],
    [body("r9", 1), /^404 .*no run "r9"/],
    [body("r0", 1, { evaluation: undefined }), /^404 There is no such run/],
  ])
    expect(await refusal("/api/labels", given)).toMatch(message)
})

test("a served run's label outlives a new revision, and is erased with its conversation", async () => {
  const server = await judgingServer({ sample: 1 }, { script, args: ["--idle", "100ms", "--redact", "1[3-9]\\d{9}"] })
  const [one, other] = [live({ conversation: "c1", reply: "Sorry" }), live({ conversation: "c2" })]
  await server.send(one.request, other.request)
  const { get, post } = await client(server)
  const queue = () => get("/api/review?by=ann")
  await eventually(async () => expect(runsOf(await queue()).sort()).toEqual([one.id, other.id].sort()))
  const label = (run, note) => post("/api/labels", { run, question: "done", score: 1, by: "ann", note })
  await label(other.id)
  expect(await label(one.id, "A private note on 13800138000")).toMatchObject({
    judge: { score: 0 },
    agreement: [{ n: 2, agreement: 0.5, disagreements: [{ note: expect.stringContaining("[redacted:") }] }],
  })
  await server.post("/api/scores", { run: one.id, name: "feedback", value: 1 })
  await server.settled()
  expect(await queue()).toMatchObject({ labelled: 2, remaining: 0, agreement: [{ n: 2 }] })

  await server.request("/api/runs?conversation=c1", { method: "DELETE" })
  expect(await queue()).toMatchObject({ labelled: 1, agreement: [{ n: 1, agreement: 1 }] })
  await server.stop()
  expect((await bytesIn(server.place.store)).includes("private note")).toBe(false)
  expect(await server.place.json(["calibrate"])).toMatchObject({ n: 1 })

  await serve(["--retention", "1ms"], { place: server.place })
  await eventually(async () => expect((await server.place.nofluke(["calibrate"])).stderr).toContain("holds no label"))
})

test("a label on a served run also measures a later judge", async () => {
  const server = await judgingServer({ sample: 1 })
  const { id, request } = live()
  await server.send(request)
  await judgedRuns(server)
  await server.post("/api/labels", { run: id, question: "done", score: 1, by: "ann" })
  await server.stop()
  server.place.write("nofluke.yaml", JSON.stringify(server.config).replace(QUESTION, "Was all of it done?"))
  const again = await serve(["--reread"], { place: server.place })
  await eventually(async () =>
    expect((await again.get("/api/review")).agreement).toMatchObject([
      { latest: true, n: 1 },
      { latest: false, n: 1 },
    ]),
  )
})

test("a run that was judged only because it looked bad is not in the queue", async () => {
  const server = await judgingServer({ sample: 0, always: "broken-rule" })
  await server.send(live({ calls: [REFUND] }).request)
  expect(await judgedRuns(server)).toMatchObject([{ judging: { status: "judged" } }])
  expect(await server.get("/api/review")).toMatchObject({ items: [], remaining: 0 })
})

test("a name is one person in any case or width, and a tie between two never raises the agreement", async () => {
  const { place, label, queue } = await evaluated(2)
  await label("r0", 0, { by: "Ann" })
  await label("r0", 1, { by: " ANN " })
  // The judge says yes to r0 and no to r1.
  const alone = await label("r1", 1, { by: "Ａｎｎ" })
  expect(alone.agreement).toMatchObject([{ n: 2, agreement: 0.5, people: { n: 0 } }])
  expect(await queue("by=ann")).toMatchObject({ labelled: 2, remaining: 0 })
  expect((await label("r1", 0, { by: "bo" })).agreement).toMatchObject([
    { n: 1, leftOut: { peopleTied: 1 }, withTies: { n: 2, agreement: 0.5 } },
  ])

  place.write("l.csv", "id,label,by\nr0,yes,Cy\nr0,no,cy")
  expect((await place.nofluke(["label", "l.csv"])).code).toBe(2)
  place.write("v.csv", "id,human,judge,by\nr0,yes,yes,Cy\nr0,yes,yes, cy ")
  expect((await place.json(["calibrate", "v.csv"])).questions).toMatchObject([{ n: 1, people: { n: 0 } }])
})
