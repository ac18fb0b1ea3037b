import * as z from "zod"
import { message } from "../../messages/message.ts"
import { clear } from "../hidden.ts"
import { oneOrMore, retrievalToolsShape, saying, textShape } from "../shapes.ts"
import {
  type CheckKind,
  type CheckResult,
  type Finished,
  firstFew,
  MET,
  missed,
  NO_STEPS,
  notApplicable,
  unknown,
  unless,
} from "./check.ts"
import { mayHaveSearched, retrievalOf } from "./retrieved.ts"

const source = textShape.refine((value) => value !== "*", saying(message("mistake_allows_every_source")))

const writtenOut = z.strictObject({
  sources: oneOrMore(source, message("must_be_sources")).describe(
    "The allowed sources or ids: exact, or with a trailing *.",
  ),
  from: retrievalToolsShape,
})

const shape = z
  .union([source, z.array(source).min(1), writtenOut], saying(message("must_be_allowed_sources")))
  .describe("Every retrieved document comes from one of these sources.")

type Options = z.input<typeof shape>

export const RETRIEVED_ONLY: CheckKind<Options> = {
  shape,
  order: 50,
  apply: checkRetrievedOnly,
  tools: (options) => (typeof options === "object" && "from" in options ? options.from : undefined),
}

/** `docs/../private/pay.md` is not under `docs/`. */
const CLIMBS = /[/\\]\.\.[/\\]/

function checkRetrievedOnly(options: Options, finished: Finished): CheckResult {
  if (finished.run.steps.length === 0) return NO_STEPS
  const { sources, from } =
    typeof options === "object" && !Array.isArray(options) ? options : { sources: options, from: undefined }
  const allowed = [sources].flat().map(String)
  const isAllowed = (name: string): boolean =>
    allowed.some((source) =>
      source.endsWith("*") ? name.startsWith(source.slice(0, -1)) && !CLIMBS.test(name) : name === source,
    )

  const { documents, incomplete } = retrievalOf(finished, from)
  const strays = documents.filter(({ names }) => names.length > 0 && !clear(names, finished.hidden).some(isAllowed))
  if (strays.length > 0) {
    const found = firstFew([...new Set(strays.map(({ names }) => names[0]))], finished.brief)
    const why = message("retrieved_outside", { found, allowed: firstFew(allowed, finished.brief) })
    return missed(why, "retrieval", strays[0]?.step)
  }
  if (incomplete) return unless(incomplete, MET)
  if (documents.some(({ names }) => names.length === 0)) return unknown(message("retrieved_unnamed"))
  return documents.length === 0
    ? notApplicable(message("retrieved_nothing", { mayHaveSearched: mayHaveSearched(finished, from) }))
    : MET
}
