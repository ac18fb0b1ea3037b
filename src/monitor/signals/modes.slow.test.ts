import { expect, test } from "vitest"
import { scratchFolders } from "../../store/testing/folders.ts"
import { modeTraffic } from "../testing/mode-traffic.ts"
import { DAY, HOUR } from "../testing/month.ts"
import { watching } from "../testing/watching.ts"

const { fresh } = scratchFolders()
const START = Date.parse("2030-01-01T00:00:00Z")

/** Two weeks from an empty store, with a check every hour. */
async function alertsOf(seed, options) {
  const { add, watcher } = await watching(fresh(), { silence: false })
  const alerts = []
  for (const { end, runs } of modeTraffic(seed, { start: START, days: 14, ...options })) {
    for (const run of runs) add(end - HOUR, run)
    alerts.push(...(await watcher.check(end - 1)))
  }
  return alerts.map(({ subject, status, title, openedAt }) => ({
    subject,
    status,
    title,
    day: (openedAt - START) / DAY,
  }))
}

test.each([100, 1000, 5000])("steady traffic of %i runs a day in 200 modes raises no alert", async (runsPerDay) => {
  for (const seed of [1, 2, 3, 4]) expect(await alertsOf(runsPerDay + seed, { runsPerDay })).toEqual([])
})

test.each([1, 2, 3])("a new mode and one that doubles are each found once, in a day or so (seed %i)", async (seed) => {
  const planted = [
    { mode: "fresh", day: 8, share: 0.01 },
    { mode: "usual-1", day: 11, share: 0.03 },
  ]
  const [added, doubled, ...others] = await alertsOf(seed, { runsPerDay: 3000, planted })
  expect(added).toMatchObject({ subject: "fresh", title: "A new failure mode: fresh" })
  expect(added.day).toSatisfy((day) => day > 8 && day < 9)
  expect(doubled).toMatchObject({ subject: "usual-1", title: "A failure mode is up: usual-1" })
  expect(doubled.day).toSatisfy((day) => day > 11 && day < 12.5)
  expect(others).toEqual([])
})
