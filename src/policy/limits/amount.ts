/** Amounts are whole numbers of this many decimal places, so that 0.1 and 0.2 add up to exactly 0.3. */
const PLACES = 18

export const ONE = 10n ** BigInt(PLACES)

const DECIMAL = /^(\d{1,400})(?:\.(\d{1,400}))?(?:e([+-]?\d{1,3}))?$/i

/** Reads a number, or the digits of one. Gives nothing for anything else, or below zero. What is finer is rounded up. */
export function toAmount(value: unknown): bigint | undefined {
  if (typeof value === "bigint") return value < 0n ? undefined : value * ONE
  if (Number.isSafeInteger(value)) return toAmount(BigInt(value as number))
  // The digits after the 15th are the noise of arithmetic, as in `3 * 0.1`.
  const digits = typeof value === "number" ? value.toPrecision(15) : value
  const [, whole, fraction = "", exponent = 0] = (typeof digits === "string" && DECIMAL.exec(digits.trim())) || []
  if (whole === undefined) return undefined
  const shift = PLACES + Number(exponent) - fraction.length
  const scale = 10n ** BigInt(Math.abs(shift))
  return shift >= 0 ? BigInt(whole + fraction) * scale : (BigInt(whole + fraction) + scale - 1n) / scale
}

/** Such as "120.5". */
export function amountText(amount: bigint): string {
  const fraction = String(amount % ONE)
    .padStart(PLACES, "0")
    .replace(/0+$/, "")
  return fraction ? `${amount / ONE}.${fraction}` : String(amount / ONE)
}
