import { readdirSync, readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import { corpus } from "../../corpus/data.ts"
import { filled } from "./servers.ts"
import { ROOT } from "./start-server.ts"

const PAIR = /(?<![\w-])([a-z]{2,}) (?=([a-z]{2,})(?![\w-]))/gi
const pairsIn = (text) => Array.from(text.matchAll(PAIR), ([, one, other]) => `${one} ${other}`.toLowerCase())

/** An injected fault is part of the transcript, which is shown as the agent got it. */
const GIVEN_TO_THE_AGENT = "The request timed out."

let written

/** Each pair of words in the runs, policies and suites that the pages are filled with. */
async function writtenPairs() {
  const folders = [import.meta.dirname, join(ROOT, "examples/refund")]
  const files = folders.flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
  const all = [...files, ...["gpt-4o-retail.json", "retail.policy.yaml"].map((name) => corpus("tau", name))]
  const texts = all.filter((file) => statSync(file).isFile()).map((file) => readFileSync(file, "utf8"))
  // These are made from templates.
  const { runs } = await (await fetch(`${filled.url}/api/runs?limit=200`)).json()
  texts.push(...runs.flatMap(({ input = "", output = "" }) => [input, output]), GIVEN_TO_THE_AGENT)
  return new Set(texts.flatMap((text) => pairsIn(text.replaceAll("\\n", "\n"))))
}

/** The texts of a page, folded or read aloud too, with two English words in a row that the data does not have. */
export async function ourEnglishOn(page) {
  written ??= await writtenPairs()
  const texts = await page.evaluate(`(() => {
    const found = [document.title]
    for (const element of document.body.querySelectorAll(":not(script, style, noscript)")) {
      for (const name of ["title", "aria-label", "placeholder", "alt"]) found.push(element.getAttribute(name) ?? "")
      for (const node of element.childNodes) if (node.nodeType === Node.TEXT_NODE) found.push(node.data)
    }
    return found
  })()`)
  const isOurs = (text) => pairsIn(text.replace(/nofluke [ -~]*/g, "")).some((pair) => !written.has(pair))
  return [...new Set(texts)].filter(isOurs)
}
