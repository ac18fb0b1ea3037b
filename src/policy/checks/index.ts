import type * as z from "zod"
import { checkShape } from "../../base/check-shape.ts"
import { composed } from "../../base/composed.ts"
import type { Path } from "../../base/mistakes.ts"
import { message, messageIn, worded } from "../../messages/message.ts"
import type { Run } from "../../run/run.ts"
import { type Compiler, compileTemplate } from "../compiler.ts"
import { ExpressionError } from "../doubt.ts"
import { clear, Redacted } from "../hidden.ts"
import { RunStart } from "../moment.ts"
import { VARIABLES } from "../scope.ts"
import { atLeastOneOf, optionalShapes } from "../shapes.ts"
import { CALLED } from "./called.ts"
import { allOf, type CheckKind, type CheckResult, type Finished, MET, unless } from "./check.ts"
import { CITATIONS } from "./citations.ts"
import { LIMITS } from "./limits.ts"
import { NO_LEAK } from "./no-leak.ts"
import { NOT_CALLED } from "./not-called.ts"
import { REFUSAL } from "./refusal.ts"
import { REPLY } from "./reply.ts"
import { RETRIEVED_ONLY } from "./retrieved-only.ts"
import { STATE } from "./state.ts"

const INDEX = {
  called: CALLED,
  notCalled: NOT_CALLED,
  state: STATE,
  reply: REPLY,
  retrievedOnly: RETRIEVED_ONLY,
  citations: CITATIONS,
  noLeak: NO_LEAK,
  refusal: REFUSAL,
  limits: LIMITS,
}

export const readyCheckShape = atLeastOneOf(optionalShapes(INDEX))

/** A ready-made check as the user writes it, in YAML or TypeScript. With several keys, all must hold. */
export type ReadyCheck = z.input<typeof readyCheckShape>

const KINDS = Object.entries(INDEX) as [keyof ReadyCheck, CheckKind<unknown>][]
const IN_ORDER = KINDS.toSorted(([, one], [, other]) => one.order - other.order)

function partsOf(check: ReadyCheck, kinds = IN_ORDER): { key: string; kind: CheckKind<unknown>; options: unknown }[] {
  return kinds.flatMap(([key, kind]) => (check[key] === undefined ? [] : { key, kind, options: check[key] }))
}

/** Applies a check that fits `readyCheckShape`, and whose templates are filled in. */
export function runCheck(check: ReadyCheck, finished: Finished): CheckResult {
  const results = partsOf(check).map(({ kind, options }) => {
    try {
      // A placeholder may have been filled in with a token, which only `leaks` can use.
      return kind.apply(kind.secrets ? options : clear(options, finished.hidden), finished)
    } catch (error) {
      if (!(error instanceof Redacted)) throw error
      return unless(error.why, MET)
    }
  })
  return allOf(results)
}

/** What no message about the run may quote, whichever check writes it. */
export function secretsOfCheck(check: ReadyCheck): unknown[] {
  return partsOf(check).flatMap(({ kind, options }) => kind.secrets?.(options) ?? [])
}

export interface CompiledCheck {
  /** With its placeholders filled in for one run. Throws when they cannot be, as `apply` does. */
  filledIn(run: Run): ReadyCheck
  apply(finished: Finished): CheckResult
  secrets(run: Run): unknown[]
}

export function compileCheck(compiler: Compiler, path: Path, written: ReadyCheck): CompiledCheck {
  const check = composed(written)
  for (const { key, kind, options } of partsOf(check, KINDS)) {
    for (const name of [kind.tools?.(options) ?? []].flat())
      if (name !== "*" && !name.includes("{{")) compiler.checkedTools.set(name, [...path, key])
  }
  const filledIn = compileFilling(compiler, path, check)
  return {
    filledIn,
    apply: (finished) => runCheck(filledIn(finished.run), finished),
    secrets(run) {
      try {
        return secretsOfCheck(filledIn(run))
      } catch {
        return [] // `apply` reports that the check could not be filled in.
      }
    },
  }
}

function compileFilling(compiler: Compiler, path: Path, check: ReadyCheck): CompiledCheck["filledIn"] {
  const fill = compileTemplate(compiler, path, check, VARIABLES.template)
  if (!fill) return () => check
  // A check is asked for twice in a row: for its secrets, and then to be applied.
  let last: { run: Run; check: ReadyCheck } | undefined
  return (run) => {
    if (last?.run === run) return last.check
    const filled = fill(new RunStart(run))
    // An empty var would otherwise make `contains` true of every reply.
    const [mistake] = checkShape(readyCheckShape, filled, (inner) =>
      worded(message("filled_in_key", { key: inner.join(".") })),
    )
    if (mistake) {
      const values = {
        keys: mistake.path.map(String),
        detail: mistake.message,
        why: messageIn(mistake, mistake.message),
      }
      throw new ExpressionError(message("check_filled_in_badly", values))
    }
    last = { run, check: filled as ReadyCheck }
    return last.check
  }
}
