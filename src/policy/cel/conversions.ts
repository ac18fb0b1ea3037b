import type { Environment } from "@marcbachmann/cel-js"
import { decimalOf } from "../functions/decimal.ts"
import { json } from "../functions/json.ts"
import { toPlain } from "./values.ts"

const TIME = /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d:\d\d)(:\d\d)?(\.\d+)?)? ?(Z|[+-]\d\d:?\d\d)?$/
/** As seconds, a larger number is after the year 5000. */
const FEWEST_MILLISECONDS = 1e11

/** A time with no zone is in UTC, so that a rule gives the same answer on every machine. */
function asInstant(value: unknown): unknown {
  let time = value instanceof Date ? value.getTime() : Number.NaN
  if (typeof value === "number" || typeof value === "bigint")
    time = Math.abs(Number(value)) < FEWEST_MILLISECONDS ? Number(value) * 1000 : Number(value)
  const [, year, month = "", day = "", clock = "00:00", seconds = ":00", fraction = "", zone = "Z"] =
    (typeof value === "string" && TIME.exec(value.trim())) || []
  if (year)
    time = Date.parse(`${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}T${clock}${seconds}${fraction}${zone}`)
  return Number.isNaN(new Date(time).getTime()) ? value : new Date(time).toISOString()
}

/** Makes CEL take values as tools really give them. `rewrite.ts` adds the calls of the names that end in "_". */
export function registerConversions(env: Environment): void {
  env
    .registerFunction("isSized_(dyn): bool", (value) => typeof value === "string" || Array.isArray(value))
    .registerFunction("asInstant_(dyn): dyn", asInstant)
    .registerFunction("asNumber_(dyn): dyn", (value) => {
      if (value instanceof Date) return BigInt(Math.floor(value.getTime() / 1000))
      if (typeof value === "boolean") return BigInt(value)
      return typeof value === "string" ? (decimalOf(value) ?? value) : value
    })
    .registerFunction("asHours_(dyn): dyn", (value) =>
      typeof value === "string" ? value.replace(/(\d+(?:\.\d+)?)d/, (_, days) => `${days * 24}h`) : value,
    )
    .registerFunction("slice_(string, list): string", (text: string, places: unknown[]) =>
      text.slice(...places.map((place) => Number(BigInt(place as number)))),
    )
    .registerFunction("string(google.protobuf.Timestamp): string", (time: Date) =>
      time.toISOString().replace(".000", ""),
    )
    .registerFunction("string(google.protobuf.Duration): string", String)
  for (const type of ["map", "list", "null"])
    env.registerFunction(`string(${type}): string`, (value) => json(toPlain(value)))
}
