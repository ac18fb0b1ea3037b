import { plural } from "../../base/plural.ts"
import { fold, states } from "../functions/states.ts"
import type { CheckResult, Finished } from "./check.ts"
import type { CheckOptions } from "./definition.ts"
import { findByPattern, findCitations, urlsIn } from "./find-citations.ts"
import { repliesOf, UNRECORDED_REPLY } from "./replies.ts"
import { listed, MET, missed, NO_STEPS, notApplicable, unknown } from "./results.ts"
import { type Retrieved, retrievalOf } from "./retrieved.ts"

const NUMBER = /^\d+$/
const ADDRESS = /^https?:\/\//i

export function checkCitations(options: CheckOptions<"citations">, finished: Finished): CheckResult {
  const { pattern, from, atLeast = 0 } = options === true ? {} : options
  if (finished.run.steps.length === 0) return NO_STEPS
  const { documents, incomplete } = retrievalOf(finished, from)
  const isRetrieved = recogniser(documents)
  const replies = repliesOf(finished.run)
  const citations = replies.flatMap(({ text = "", step }) =>
    (pattern === undefined ? findCitations(text, isRetrieved) : findByPattern(text, pattern)).map((cited) => ({
      cited,
      step,
    })),
  )

  const invented = citations.filter(({ cited }) => !isRetrieved(cited))
  if (invented.length > 0) {
    const quoted = (names: unknown[]): string => listed([...new Set(names)], (name) => finished.quote(name))
    const cites = `The reply cites ${quoted(invented.map(({ cited }) => cited))}`
    // A tool's result is recorded whole. A retrieval step may have kept a document without its id.
    if (incomplete || documents.some(({ names, step }) => names.length === 0 && step.kind === "retrieval")) {
      return unknown(`${cites}, but the run does not record all that was retrieved.`)
    }
    const names = documents.flatMap(({ names }) => names.slice(-1))
    const only = names.length === 0 ? "" : ` It retrieved ${quoted(names)}.`
    const why = documents.length === 0 ? "but this run retrieved nothing." : `which this run did not retrieve.${only}`
    return missed(`${cites}, ${why}`, "citation", invented[0]?.step)
  }
  if (replies.some(({ text }) => text === undefined)) return UNRECORDED_REPLY
  const count = new Set(citations.map(({ cited }) => keyOf(cited))).size
  if (count < Number(atLeast)) {
    const message = `The replies cite ${plural(count, "source")}, and should cite at least ${atLeast}.`
    return missed(message, "citation", replies.at(-1)?.step)
  }
  return count === 0 ? notApplicable("Nothing was cited.") : MET
}

/** Says whether a citation points to one of the documents. */
function recogniser(documents: readonly Retrieved[]): (citation: string) => boolean {
  const names = new Set(documents.flatMap(({ names, title }) => (title ? [...names, title] : names)).map(keyOf))
  const numbered = [...names].some((name) => NUMBER.test(name))
  let addresses: Set<string> | undefined
  return (citation) => {
    const key = keyOf(citation)
    if (names.has(key)) return true
    if (ADDRESS.test(citation)) {
      addresses ??= new Set(documents.flatMap(({ text }) => urlsIn(text)).map(keyOf))
      return addresses.has(key)
    }
    const unnamed = documents.filter((document) => document.names.length === 0)
    if (!NUMBER.test(key)) return unnamed.some(({ text }) => states(fold(text), key))
    // A number is a place among the documents, unless they have numbers of their own.
    const isPlace = !numbered && Number(key) >= 1 && Number(key) <= documents.length
    return isPlace || unnamed.some(({ text }) => text.includes(`[${key}]`))
  }
}

/** An address is the same with or without its scheme, fragment, closing slash and percent-encoding. */
function keyOf(citation: string): string {
  if (!ADDRESS.test(citation)) return fold(citation).trim()
  const address = citation.replace(ADDRESS, "").replace(/#.*$/s, "").replace(/\/$/, "")
  return fold(address.replace(/(?:%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString()))
}
