import * as z from "zod"
import { composed } from "../../base/composed.ts"
import { parsePath, valueAt } from "../../base/data-path.ts"
import { isRecord } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { message } from "../../messages/message.ts"
import { whyUnreached } from "../doubt.ts"
import { dataMapShape, nameShape, oneOrMore, saying } from "../shapes.ts"
import {
  allOf,
  type CheckKind,
  type CheckResult,
  type Finished,
  firstFew,
  MET,
  missed,
  unknown,
  unless,
} from "./check.ts"
import { contrast, type Difference, dataPlace, describeDifferences, diff } from "./diff.ts"

const shape = z
  .strictObject({
    equals: dataMapShape.describe("What the world must hold afterwards, by path. Nothing else may change."),
    ignore: oneOrMore(nameShape, message("must_be_paths"))
      .describe("Paths that may change. * stands for any one key.")
      .optional(),
  })
  .refine(
    ({ equals, ignore = [] }) =>
      Object.keys(equals).length > 0 || ![ignore].flat().some((path) => ["", "*"].includes(parsePath(path).join("."))),
    { path: ["ignore"], message: saying(message("mistake_ignores_world")) },
  )
  .refine(({ equals }) => !Object.keys(equals).some((path) => parsePath(path).includes("*")), {
    path: ["equals"],
    message: saying(message("mistake_star_in_path")),
  })
  .describe("The world holds these values, and nothing else changed.")

type Options = z.input<typeof shape>

export const STATE: CheckKind<Options> = {
  shape,
  order: 70,
  apply: checkState,
}

type Path = readonly string[]

function checkState({ equals, ignore = [] }: Options, finished: Finished): CheckResult {
  const unreached = whyUnreached(finished.run)
  if (unreached) return unless(unreached, MET)
  const { before, after } = composed(finished.run.world) ?? {}
  if (before === undefined || after === undefined) return unless(message("world_unrecorded"), MET)
  // A suite with no world has an empty one, which stays so whatever the agent does elsewhere.
  if ([before, after, equals].every(isEmpty)) return unknown(message("state_empty"))
  const ignored = [ignore].flat().map(parsePath)
  const wanted = Object.entries(equals).map(([path, value]) => ({ path: parsePath(path), value }))

  const wrong = wanted.flatMap(({ path, value }) => {
    const actual = valueAt(after, path)
    // YAML has no other way to say that something must be gone.
    if (value === null && actual === undefined) return []
    // What `equals` names is always compared. `ignore` can only excuse a field inside it, and never a whole extra item.
    const skip = (inner: Path): boolean => inner.length > path.length && ignored.some((one) => fits(inner, one))
    return diff(value, actual, { skip }, path)
  })

  const excused = [...ignored, ...wanted.map(({ path }) => path)]
  const changed = diff(before, after, {
    skip: (path) => excused.some((one) => fits(path, one)),
    opens: (path) => wanted.some((one) => fits(path, one.path.slice(0, path.length))),
  })

  const differences = describeDifferences(wrong, "world", finished)
  const changes = firstFew(changed, (one) => describeChange(one, finished))
  return allOf([
    wrong.length > 0 ? missed(message("state_wrong", { differences })) : MET,
    changed.length > 0 ? missed(message("state_changed", { changes })) : MET,
  ])
}

function isEmpty(value: unknown): boolean {
  return value === null || (isRecord(value) && Object.keys(value).length === 0)
}

function fits(path: Path, pattern: Path): boolean {
  return path.length === pattern.length && pattern.every((key, at) => key === "*" || key === path[at])
}

function describeChange({ path, expected: before, actual: after }: Difference, finished: Finished): Message {
  const place = dataPlace(path, "world", finished)
  if (before === undefined) return message("place_added", { ...place, actual: finished.brief(after) })
  if (after === undefined) return message("place_removed", place)
  return message("place_changed", { ...place, ...contrast(before, after, finished) })
}
