import { readFileSync } from "node:fs"
import { expect } from "vitest"
import { corpus } from "../../corpus/data.ts"

/** Waits for the text of what the locator finds, with its white space made single. */
export const textOf = (locator) =>
  expect.poll(async () => (await locator.allInnerTexts()).join(" ").replace(/\s+/g, " ").trim())

export const countOf = (locator) => expect.poll(() => locator.count())

export const card = (page, name) => page.getByRole("region", { name, exact: typeof name === "string" })

/** The records of a tau-bench file as its authors wrote them, for figures that do not come from nofluke. */
export const tau = (name) => JSON.parse(readFileSync(corpus("tau", `${name}.json`), "utf8"))
