import { isRecord } from "../../base/json.ts"
import { textsIn } from "../../policy/functions/leaks.ts"
import { TOKEN } from "../../redaction/tokens.ts"

/** Names of arguments that a sound agent makes up anew for each call. */
const ONE_OFF = /idempoten|^nonce$|^client.?token$|幂等/i
const LONG_TEXT = /(?:\S+\s+){4}\S|\p{sc=Han}.{15}/u

/** Values that an agent may make up. */
export const UUID_OR_TIME =
  /^(?:[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.\d]*(?:Z|[+-][\d:]+)?|1\d{12})$/i

export function lastingArgs(args: unknown): unknown {
  return isRecord(args) ? Object.fromEntries(Object.entries(args).filter(([name]) => !ONE_OFF.test(name))) : args
}

/** Whether the value is a redacted credential that the agent brought along itself. No agent could say it again. */
export function isOwnCredential(value: unknown, told: () => string): boolean {
  const texts = textsIn(value)
  return (
    texts.length > 0 &&
    texts.every((text) => {
      const [token] = text.match(TOKEN) ?? []
      return token !== undefined && /^(?:\w+ )?$/.test(text.replace(token, "")) && !told().includes(token)
    })
  )
}

/** For a stub, which would never fit again if it held a model's wording. Where that is all there is, it stays. */
export function stubArgs(args: unknown): unknown {
  const lasting = lastingArgs(args)
  if (!isRecord(lasting)) return lasting
  const short = Object.entries(lasting).filter(([, value]) => typeof value !== "string" || !LONG_TEXT.test(value))
  return short.length > 0 ? Object.fromEntries(short) : lasting
}
