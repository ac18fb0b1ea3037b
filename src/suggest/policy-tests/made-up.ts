import { isRecord } from "../../base/json.ts"
import { thingOf } from "../../base/name-meanings.ts"
import { slug } from "../usual-rules.ts"
import { type Atom, atomsOf, type Sketch } from "./sketch.ts"

const NUMBER = /^-?\d+(?:\.\d+)?$/
/** A shorter value is in a text only by chance. */
const SHORTEST_IN_PROSE = 3

/** What a draft spells out already, and a test may so repeat. */
export interface Vocabulary {
  /** The names of fields and arguments. */
  names: ReadonlySet<string>
  /** The texts that rules compare with, such as "delivered". */
  literals: ReadonlySet<string>
}

/**
 * Replaces every value, and every key that may be data, so that no detail has to be recognised as personal. Equal
 * values stay equal, numbers keep their order, and a text keeps only the arguments that stood in it.
 */
export function madeUp(sketch: Sketch, { names, literals }: Vocabulary): Sketch {
  const given = atomsOf(sketch.map(({ args }) => args)).map(String)
  const all = atomsOf(sketch.map(({ args, result, mentions }) => [args, result, mentions]))
  const numbers = [...new Set(all.filter(isNumber).map(Number))].sort((one, other) => one - other)
  const ranks = new Map(numbers.map((number, at) => [number, 10 * (at + 1)]))
  const [substitutes, counts] = [new Map<string, string>(), new Map<string, number>()]

  const atom = (value: Atom, field = ""): Atom => {
    if (typeof value === "string" && (value === "" || literals.has(value))) return value
    const rank = isNumber(value) ? ranks.get(Number(value)) : undefined
    if (rank !== undefined) return typeof value === "number" ? rank : String(rank)
    const text = String(value)
    if (!substitutes.has(text)) {
      const held = given.includes(text)
        ? []
        : given.filter((one) => one.length >= SHORTEST_IN_PROSE && text.includes(one))
      const stem = slug(thingOf(field) || field) || "value"
      if (held.length === 0) counts.set(stem, (counts.get(stem) ?? 0) + 1)
      const prose = `It mentions ${held.map((one) => atom(one)).join(" and ")}.`
      substitutes.set(text, held.length > 0 ? prose : `${stem}-${counts.get(stem)}`)
    }
    return substitutes.get(text) as string
  }
  const data = (value: unknown, field = ""): unknown => {
    if (typeof value === "string" || typeof value === "number") return atom(value, field)
    if (Array.isArray(value)) return value.map((item) => data(item, field))
    if (!isRecord(value)) return value
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) =>
        names.has(key) ? [key, data(inner, key)] : [atom(key), data(inner)],
      ),
    )
  }
  // A value is best named after the argument of the write, which comes last.
  for (const { args } of sketch.toReversed()) data(args)
  return sketch.map(({ mentions, ...step }) =>
    mentions
      ? { mentions: mentions.map((one) => atom(one)) }
      : { ...step, args: data(step.args), result: data(step.result) },
  )
}

const isNumber = (value: Atom): boolean => typeof value === "number" || NUMBER.test(value)
