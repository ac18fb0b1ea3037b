import { fold } from "./states.ts"

const CURRENCY = "[$¥€£₹]|us\\$|hk\\$|usd|cny|rmb|eur|gbp|人民币"
const AMOUNT = new RegExp(
  `^(-)?(?:(?:${CURRENCY}) ?)?([-+])?((?:[1-9]\\d{0,2}(?:,\\d{3})+|0|[1-9]\\d*)(?:\\.\\d+)?) ?(?:${CURRENCY}|元|块钱?|美元|dollars?|yuan|euros?)?$`,
)

/** "1200.5" for "1,200.50". */
export function plainDigits(digits: string): string {
  const plain = digits.includes(",") ? digits.replaceAll(",", "") : digits
  return plain.includes(".") ? plain.replace(/\.?(?<!0)0*$/, "") : plain
}

/** A number, or a text that is only an amount such as "¥1,200.00", in plain digits. "007" is an id, and no amount. */
export function decimalOf(value: unknown): string | undefined {
  if (typeof value === "number") {
    if (!Number.isFinite(value)) return undefined
    const written = String(value)
    return written.includes("e")
      ? value.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 17 })
      : written
  }
  const [, before, after, digits] = (typeof value === "string" && AMOUNT.exec(fold(value).trim())) || []
  return digits && `${before || after === "-" ? "-" : ""}${plainDigits(digits)}`
}
