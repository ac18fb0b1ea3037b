import { maskText } from "../redaction/secrets.ts"

const warned = new Set<string>()

/** One line on stderr, since stdout holds the report. An endpoint's text may not steer the terminal. */
export function warn(message: string): void {
  process.stderr.write(`warning: ${maskText(message).replace(/\p{Cc}+/gu, " ")}\n`)
}

/** For what every trial would repeat. */
export function warnOnce(message: string): void {
  if (!warned.has(message)) warn(message)
  warned.add(message)
}
