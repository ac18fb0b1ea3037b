import { isRecord } from "../../base/json.ts"

/** Names of arguments that a sound agent makes up anew for each call. */
const ONE_OFF = /idempoten|^nonce$|^client.?token$|幂等/i
const LONG_TEXT = /(?:\S+\s+){4}\S|\p{sc=Han}.{15}/u

export function lastingArgs(args: unknown): unknown {
  return isRecord(args) ? Object.fromEntries(Object.entries(args).filter(([name]) => !ONE_OFF.test(name))) : args
}

/** For a stub, which would never fit again if it held a model's wording. Where that is all there is, it stays. */
export function stubArgs(args: unknown): unknown {
  const lasting = lastingArgs(args)
  if (!isRecord(lasting)) return lasting
  const short = Object.entries(lasting).filter(([, value]) => typeof value !== "string" || !LONG_TEXT.test(value))
  return short.length > 0 ? Object.fromEntries(short) : lasting
}
