import { composed } from "../../base/composed.ts"
import { parsePath, valueAt } from "../../base/data-path.ts"
import { isRecord } from "../../base/json.ts"
import type { CheckResult, Finished } from "./check.ts"
import type { CheckOptions } from "./definition.ts"
import { contrast, type Difference, describeDifferences, diff, pathText } from "./diff.ts"
import { listed, MET, missed, unknown } from "./results.ts"

type Path = readonly string[]

export function checkState({ equals, ignore = [] }: CheckOptions<"state">, finished: Finished): CheckResult {
  const { before, after, unreached } = composed(finished.run.world) ?? {}
  if (unreached !== undefined) return unknown(`The world shows nothing of what the agent did, as ${unreached}.`)
  if (before === undefined || after === undefined) return unknown("The run does not record the world.")
  // A suite with no world has an empty one, which stays so whatever the agent does elsewhere.
  if ([before, after, equals].every(isEmpty)) return unknown("The world is empty, so no change could have been seen.")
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

  const sentences = [
    ...(wrong.length > 0 ? [`Afterwards, ${describeDifferences(wrong, "the world", finished)}.`] : []),
    ...(changed.length > 0
      ? [`What should have stayed changed: ${listed(changed, (one) => describeChange(one, finished), "; ")}.`]
      : []),
  ]
  return sentences.length === 0 ? MET : missed(sentences.join(" "))
}

function isEmpty(value: unknown): boolean {
  return value === null || (isRecord(value) && Object.keys(value).length === 0)
}

function fits(path: Path, pattern: Path): boolean {
  return path.length === pattern.length && pattern.every((key, at) => key === "*" || key === path[at])
}

function describeChange({ path, expected: before, actual: after }: Difference, finished: Finished): string {
  const place = path.length === 0 ? "the world" : finished.quote(pathText(path))
  if (before === undefined) return `${place} was added as ${finished.quote(after)}`
  if (after === undefined) return `${place} was removed`
  const [was, is] = contrast(before, after, finished)
  return `${place} went from ${was} to ${is}`
}
