import { InputError } from "../../base/input-error.ts"
import type { PerturbationDefinition } from "./definition.ts"

const ALPHABETS = ["123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]

/** Old ids to new. A new one has the shape of the old, and is not in `taken`, the text of the trial's data. */
export function renamesOf(
  rename: NonNullable<PerturbationDefinition["rename"]>,
  taken: string,
  random: () => number,
): Record<string, string> {
  const pairs: [string, string][] = []
  if (typeof rename === "object" && !Array.isArray(rename)) {
    pairs.push(...Object.entries(rename).map(([old, fresh]): [string, string] => [old, String(fresh)]))
  } else {
    const ids = [...new Set([rename].flat(2).map(String))]
    for (const id of ids) pairs.push([id, freshId(id, `${taken} ${ids} ${pairs}`, random)])
  }
  const all = pairs.flat()
  if (all.length === 0 || all.some((id) => id.trim() === "")) throw new InputError("renames an empty id.")
  const repeated = all.find((id, at) => all.indexOf(id) < at)
  if (repeated !== undefined)
    throw new InputError(`uses "${repeated}" twice. An old id and its new one trade places, so name each once.`)
  return Object.fromEntries(pairs)
}

/** Where an id has digits, only they change, so that a prefix such as "ORD-" still says what it is. */
function freshId(id: string, taken: string, random: () => number): string {
  const changing = /\d/.test(id) ? /\d/g : /[a-z]/gi
  if (id.search(changing) < 0) throw new InputError(`cannot make up an id like "${id}". Write a map: { ${id}: NEW }.`)
  const another = (character: string): string => {
    const alphabet = ALPHABETS.find((one) => one.includes(character)) ?? "123456789"
    return alphabet.charAt(Math.floor(random() * alphabet.length))
  }
  for (let attempt = 0; ; attempt++) {
    const fresh = id.replace(changing, another) + another("1").repeat(Math.floor(attempt / 20))
    if (!taken.includes(fresh)) return fresh
  }
}
