import { expect, test } from "vitest"
import { result } from "../../report/testing/samples.ts"
import { Ledger } from "./ledger.ts"
import { modeChanges } from "./mode-changes.ts"

/** Each case is a text with a letter for each trial: "." passed, "?" is unknown, and any other failed in that mode. */
function ledger(cases, kind = "agent") {
  const all = new Ledger()
  for (const [name, trials] of Object.entries(cases))
    for (const [trial, mode] of [...trials].entries()) {
      const names = { id: `${name}${trial}`, case: name }
      const cause = { kind, message: mode, mode: mode === "0" ? undefined : mode }
      const other = { ".": "clean", "?": "unscoredHeld" }[mode]
      all.add(other ? result(other, names) : result("crashed", { ...names, cause }))
    }
  return all.entries
}

function changes(before, after, kind) {
  const [was, now] = [ledger(before, kind), ledger(after, kind)]
  return modeChanges([...now].flatMap(([key, one]) => (was.has(key) ? [[was.get(key), one]] : [])))
}

test.each(["agent", "environment"])("modes of the %s are new, grew or went away", (kind) => {
  expect(changes({ x: "ab..", y: "dd.." }, { x: "bbbc", y: "d..." }, kind)).toMatchObject([
    { id: "c", change: "new", before: { runs: 0, share: 0 }, after: { runs: 1, share: 1 / 8 }, run: "x3" },
    { id: "b", change: "grew", before: { runs: 1, share: 1 / 8 }, after: { runs: 3, share: 3 / 8 } },
    { id: "a", change: "gone", after: { runs: 0, share: 0 }, run: "x0" },
  ])
})

test.each([
  ["more trials of a bad case", { x: "a.", y: ".." }, { x: "aaa...", y: "." }],
  ["a case that only one side has", { x: ".", y: "a" }, { x: ".", z: "b" }],
  ["an outcome that is no longer known", { x: "a" }, { x: "?" }],
])("%s changes no mode", (_, before, after) => {
  expect(changes(before, after)).toEqual([])
})

test("nothing is claimed of failures that have no mode", () => {
  expect(changes({ x: "0" }, { x: "a" })).toBeUndefined()
  expect(changes({ x: "a" }, { x: "0" })).toBeUndefined()
})
