import { asText, isRecord, readableJson } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { text } from "../../messages/message.ts"
import { leavesOf, maskValues, sideBySide } from "../../messages/values.ts"
import { toPlain } from "../cel/values.ts"
import { leaks, textsIn } from "../functions/leaks.ts"
import type { RunState } from "../policy.ts"

const MASK = "[secret]"
const SHORTEST_CUT = 4
const LONGEST_VALUE = 80
const LONGEST_CALL = 200

export function noteSecrets({ policy, history, scope }: RunState): void {
  for (const expression of policy.secrets) {
    try {
      for (const secret of textsIn(toPlain(expression.run(scope)))) history.secrets.add(secret)
    } catch {
      // A secret that the run does not hold yet cannot be quoted from it.
    }
  }
}

export function guardedSecrets(state: RunState): string[] {
  noteSecrets(state)
  return [...state.history.secrets].filter((secret) => /[^\s\p{Cf}\p{Default_Ignorable_Code_Point}]/u.test(secret))
}

/** The text without any secret that the policy guards. A disguised one has no clear edges, so all of the text goes. */
export function mask(text: string, state: RunState): string {
  return maskSecrets(text, guardedSecrets(state))
}

/** The message without any secret that the policy guards, in its values or in a text made from them. */
export function maskMessage(one: Message, state: RunState): Message {
  const secrets = guardedSecrets(state)
  if (secrets.length === 0) return one
  // A search for disguises is slow, and most messages hold no secret: one search of the whole shows that.
  const said = text(one)
  const whole = [said, ...sideBySide(one), ...leavesOf(one).filter((leaf) => !said.includes(String(leaf)))].join("\n")
  return maskSecrets(whole, secrets) === whole ? one : maskValues(one, (part) => maskSecrets(part, secrets))
}

export function maskSecrets(text: string, secrets: readonly string[]): string {
  if (secrets.length === 0) return text
  const masked = secrets.reduce((rest, secret) => maskCut(rest.replaceAll(secret, MASK), secret), text)
  return leaks(masked.split(MASK), secrets) ? MASK : masked
}

/** Evidence may have been shortened in the middle of a secret that the run revealed only later. */
function maskCut(text: string, secret: string): string {
  const start = secret.slice(0, SHORTEST_CUT)
  const maskEnd = (part: string): string => {
    for (let at = part.indexOf(start, part.length - secret.length); at >= 0; at = part.indexOf(start, at + 1)) {
      if (secret.startsWith(part.slice(at))) return part.slice(0, at) + MASK
    }
    return part
  }
  return text
    .split("…")
    .map((part, at, parts) => (at < parts.length - 1 ? maskEnd(part) : part))
    .join("…")
}

/** A value on one line. It is masked before it is shortened, or the first half of a secret would get through. */
export function brief(value: unknown, state: RunState, longest = LONGEST_VALUE): string {
  const plain = toPlain(value)
  const secrets = typeof plain === "string" ? [] : guardedSecrets(state)
  // JSON escapes would hide a secret that holds a quote or a line break from `mask`.
  const text = secrets.length > 0 && leaks(plain, secrets) ? MASK : mask(readableJson(asText(plain)), state)
  return shorten(text.replace(/\s+/g, " "), longest)
}

/** Such as `refund(order_id: "A1", amount: 20)`. */
export function describeCall({ tool, args }: { tool: string; args?: unknown }, state: RunState): string {
  const shown = (value: unknown): string =>
    typeof value === "string" ? `"${brief(value, state)}"` : brief(value, state)
  const inner = isRecord(args)
    ? Object.entries(args).map(([name, value]) => `${brief(name, state)}: ${shown(value)}`)
    : [args === undefined ? "…" : shown(args)]
  return `${brief(tool, state)}(${shorten(inner.join(", "), LONGEST_CALL)})`
}

function shorten(text: string, longest: number): string {
  return text.length <= longest ? text : `${text.slice(0, longest - 1).replace(/[\ud800-\udbff]$/, "")}…`
}
