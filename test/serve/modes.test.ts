import { expect, test } from "vitest"
import { client } from "../support/app-routes.ts"
import { LOOKUP, live, POLICY, REFUND } from "../support/monitored.ts"
import { eventually, serve } from "../support/server.ts"

const DAY = 86_400_000
const BROKEN = "rule_broken:looked-first"
const countsIn = ({ modes }) => modes.map(({ id, runs }) => [id, runs])

test("runs with a broken rule, a low score or a late thumbs-down are listed by mode, and again after a regrade", async () => {
  const server = await serve(["-p", "p.yaml"], { files: { "p.yaml": POLICY, "lax.yaml": "rules: []" } })
  const broken = [
    live({ calls: [REFUND] }),
    live({ calls: [REFUND], resource: { "service.name": "客服" } }),
    live({ calls: [REFUND], at: Date.now() - 3 * DAY }),
  ]
  const [low, disliked, liked] = [1, 2, 3].map(() => live({ calls: [LOOKUP, REFUND] }))
  await server.send(...[...broken, low, disliked, liked].map(({ request }) => request))
  const { get, refusal } = await client(server)
  expect(await get("/api/modes")).toMatchObject({ runs: 3, more: 0, modes: [{ id: BROKEN, runs: 3, basis: ["rule"] }] })

  const score = async ({ id }, name, value) => {
    await server.post("/api/scores", { run: id, name, value })
    await server.settled()
  }
  await score(low, "outcome", 0.2)
  await score(disliked, "feedback", 0)
  await score(liked, "feedback", 1)
  const { modes, runs } = await get("/api/modes")
  expect(runs).toBe(5)
  const idsIn = async (mode) => (await server.runs(`mode=${encodeURIComponent(mode)}`)).map(({ id }) => id).sort()
  expect(await idsIn(BROKEN)).toEqual(broken.map(({ id }) => id).sort())
  const others = await Promise.all(modes.slice(1).map(({ id }) => idsIn(id)))
  expect(others.flat().sort()).toEqual([low.id, disliked.id].sort())
  const shown = await get(`/api/runs/${disliked.id}`)
  expect(shown).toMatchObject({
    cause: { mode: expect.stringMatching(/^unexplained:/) },
    grade: { verdict: "unscored" },
  })

  expect(countsIn(await get(`/api/modes?service=${encodeURIComponent("客服")}`))).toEqual([[BROKEN, 1]])
  expect(countsIn(await get(`/api/modes?to=${Date.now() - DAY}&rule=looked-first`))).toEqual([[BROKEN, 1]])
  expect(await get("/api/modes?limit=1")).toMatchObject({ runs: 5, more: modes.length - 1 })
  expect(await refusal("/api/modes?evaluation=x")).toMatch(/^400 .*evaluation/)

  await score(disliked, "feedback", 1)
  expect((await get("/api/modes")).runs).toBe(4)
  await server.stop()
  const again = await serve(["-p", "lax.yaml", "--reread"], { place: server.place })
  await eventually(async () =>
    expect(await again.get("/api/modes")).toMatchObject({ runs: 1, modes: [{ examples: [low.id] }] }),
  )
})

test("show lists the modes of thumbs-downs and marks a cause, and promote keeps two modes apart", async () => {
  const server = await serve()
  const [looped, plain] = [[LOOKUP, LOOKUP, LOOKUP], [LOOKUP]].map((calls) => live({ say: "Where is A1?", calls }))
  await server.send(looped.request, plain.request)
  for (const { id } of [looped, plain]) await server.post("/api/scores", { run: id, name: "feedback", value: 0 })
  await server.settled()
  const { nofluke, json } = server.place
  const mode = "repeated_call:get_order"
  expect((await nofluke(["show"])).stdout).toMatch(
    /What to fix first.*\n +1 run {2}Repeated a call of get_order.*\n +nofluke show '?repeated_call:get_order/,
  )
  expect((await nofluke(["show", looped.id])).stdout).toContain("Cause of the failure")
  expect((await nofluke(["show", "--mode", "typo"])).stderr).toContain(
    'no served run has a failure mode with the id "typo"',
  )
  expect((await json(["promote", mode])).cases).toMatchObject([{ added: true, runs: [looped.id] }])
  expect((await json(["promote", plain.id])).cases).toMatchObject([{ added: true, runs: [plain.id] }])
})

test("thumbs-downs on runs of a new shape open an incident", async () => {
  const config = JSON.stringify({ monitor: { signals: { every: "100ms" } } })
  const server = await serve([], { files: { "nofluke.yaml": config } })
  const many = (length, options) => Array.from({ length }, () => live(options))
  const disliked = many(20, { calls: [REFUND] })
  const sound = [...many(60, { at: Date.now() - 3 * DAY, calls: [LOOKUP] }), ...many(20, { calls: [LOOKUP] })]
  await server.send(...[...sound, ...disliked].map(({ request }) => request))
  for (const { id } of disliked) await server.post("/api/scores", { run: id, name: "feedback", value: 0 })
  const [incident] = await eventually(async () => {
    const { open } = await server.get("/api/signals")
    expect(open).toMatchObject([
      { signal: "failure_mode", title: expect.stringMatching(/^A new failure mode: .*refund/) },
    ])
    return open
  }, 20_000)
  expect(disliked.map(({ id }) => id)).toEqual(expect.arrayContaining(incident.examples))
  expect((await server.get("/api/modes")).modes).toMatchObject([{ id: incident.subject }])
})
