export function count(number: number): string {
  return number.toLocaleString("en-US")
}

/** Never rounds to all or none: one failure in 100,000 runs is not 100%. */
export function percent(rate: number): string {
  const text = (rate * 100).toFixed(1)
  if (text === "100.0" && rate < 1) return ">99.9%"
  return text === "0.0" && rate > 0 ? "<0.1%" : `${text}%`
}

/** A percentage, with more decimals where one would not tell it from `limit`. */
export function shareNear(value: number, limit?: number): string {
  const near = limit === undefined || Math.abs(value - limit) < 0.001
  return `${Number((100 * value).toFixed(near ? 4 : 1))}%`
}

/** Never rounds to 0 or 1, for the same reason. */
export function score(value: number): string {
  const rounded = Number(value.toPrecision(3))
  return String(rounded === 1 ? value : rounded)
}

/** Small sums keep two figures, since a run often costs less than a cent. */
export function dollars(amount: number): string {
  const digits =
    amount >= 0.1 || amount === 0
      ? { minimumFractionDigits: 2, maximumFractionDigits: 2 }
      : { maximumSignificantDigits: 2 }
  return `$${amount.toLocaleString("en-US", digits)}`
}

export function milliseconds(time: number): string {
  return `${count(Math.round(time))} ms`
}

/** Such as "$0.02 + CNY 1.30". Currencies are never added together. */
export function amounts(byCurrency: Record<string, number>): string {
  return Object.entries(byCurrency)
    .map(([currency, amount]) => (currency === "USD" ? dollars(amount) : `${currency} ${dollars(amount).slice(1)}`))
    .join(" + ")
}

/** The id as a POSIX shell needs it. */
export function shellWord(id: string): string {
  return /^[\p{L}\p{N}_./][\p{L}\p{N}_./:@#%+,=-]*$/u.test(id) ? id : `'${id.replaceAll("'", "'\\''")}'`
}

/** A value of `--map`, in quotes that Windows' shells take too wherever those will do. */
export function mapWord(word: string): string {
  if (/^[\p{L}\d_.,=:/@+-]+$/u.test(word)) return word
  return /["$`\\!]/.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`
}
