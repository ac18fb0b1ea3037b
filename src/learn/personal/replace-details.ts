import { fold, states } from "../../policy/functions/states.ts"
import type { Run } from "../../run/run.ts"
import { Fakes } from "./fakes.ts"
import { findDetails } from "./find-details.ts"
import { type Detail, detailsInText, digitsOf } from "./shapes.ts"
import { inCaseOf, REDACTED, Substitutes } from "./substitutes.ts"

export interface Privacy {
  /** Further values to replace. */
  hide?: readonly string[]
  /** Values to leave as they are. */
  keep?: readonly string[]
  /** The policy as text. A rule that spells out an address or a domain would not know its substitute. */
  policy?: string
  /** Each secret with its stand-in. */
  secrets?: ReadonlyMap<string, string>
}

const NO_NAMES =
  /^(?:mr|mrs|ms|dr|jr|sr|de|van|von|the|and|of|none|null|n\/a|unknown|user|guest|customer|anonymous)\.?$/i

/** Finds the personal details in a run, and gives each a made-up value of the same form. */
export function substitutesFor(
  run: Run,
  { hide = [], keep = [], policy = "", secrets = new Map() }: Privacy,
): Substitutes {
  const substitutes = new Substitutes()
  const fakes = new Fakes(run.id, JSON.stringify([run.steps, run.context]))
  const kept = new Set(keep.map(fold))
  const spelled = fold(policy)
  const domains = new Map<string, string>()

  const addEmail = (value: string): void => {
    const domain = fold(value.slice(value.lastIndexOf("@") + 1))
    const stays =
      kept.has(domain) || /(?:^|\.)example(?:\.\w+)?$/.test(domain) || spelled.replaceAll("\\", "").includes(domain)
    if (!domains.has(domain)) domains.set(domain, stays ? domain : fakes.domain())
    substitutes.addText(value.toLowerCase(), `${fakes.mailbox()}@${domains.get(domain)}`, "part")
  }
  const addName = (value: string): void => {
    for (const word of value.split(/[\s,，、·]+/)) {
      if (!/\p{L}/u.test(word) || NO_NAMES.test(word) || substitutes.get(word) || kept.has(fold(word))) continue
      if (/^\p{sc=Latin}\.?$/u.test(word)) continue
      substitutes.addText(word, inCaseOf(word, { fake: fakes.name(word) }), word.length > 1 ? "part" : "whole")
    }
  }
  const addId = (value: string): void => {
    const isPrefix = (letters: string): boolean => /\d/.test(value) && letters.length <= 4 && value.startsWith(letters)
    const fake = fakes.sameForm(
      value,
      (letters) => substitutes.get(letters) ?? (isPrefix(letters) ? letters : undefined),
    )
    substitutes.addText(value, fake, "token")
  }
  const add = ({ kind, value }: Detail): void => {
    const digits = digitsOf(value)
    if (kind === "email") addEmail(value)
    else if (kind === "name") addName(value)
    else if (kind === "card") substitutes.addNumber(digits, fakes.card(digits))
    else if (kind === "chineseId") substitutes.addText(value, fakes.chineseId(value), "part")
    else if (kind === "birthday") substitutes.addText(value, fakes.birthday(value), "token")
    else if (kind === "address") substitutes.addText(value, fakes.address(value), "part")
    else if (kind === "word")
      substitutes.addText(value, /\d/.test(value) ? fakes.sameForm(value) : fakes.name(value), "part")
    else if (kind === "id") addId(value)
    else if (kind === "code") substitutes.addText(value, fakes.sameForm(value), "token")
    else {
      const national =
        /^(?:(?:00)?86)?(1[3-9]\d{9})$/.exec(value.startsWith("+1") ? "" : digits)?.[1] ?? digits.slice(-10)
      if (!substitutes.get(national)) substitutes.addNumber(national, fakes.phone(national))
    }
  }

  for (const [secret, standIn] of secrets) substitutes.addText(secret, standIn, "part")
  const found = findDetails(run).filter(isReplaceable)
  const isSpelled = ({ kind, value }: Detail): boolean =>
    (kind === "email" || kind === "phone") && states(spelled, value)
  // An id may hold a name, which must have its substitute by then.
  for (const detail of found.toSorted((a, b) => Number(a.kind === "id") - Number(b.kind === "id"))) {
    if (kept.has(fold(detail.value)) || isSpelled(detail)) substitutes.keep(detail.value)
    else if (!substitutes.get(detail.value)) add(detail)
  }
  for (const value of hide) if (!substitutes.get(value)) add({ kind: "word", value })
  return substitutes
}

/** A short number would be found in every count and price. */
function isReplaceable({ kind, value }: Detail): boolean {
  if (value.search(REDACTED) >= 0 || NO_NAMES.test(value) || /^\d{0,3}$/.test(value)) return false
  if (kind === "email" || kind === "card" || kind === "chineseId") return true
  if (kind === "phone") return digitsOf(value).length >= 7
  if ((kind === "code" || kind === "birthday") && !/\d/.test(value)) return false
  // Under `email_address` or `user_id`, it is still an email address.
  return !detailsInText(value).some((inner) => inner.value === value && inner.kind !== kind)
}
