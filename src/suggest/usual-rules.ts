import { thingOf, wordsOf } from "../base/name-meanings.ts"
import { bilingual } from "../messages/language.ts"
import type { Argument } from "./calls.ts"
import { has } from "./cel-text.ts"
import type { DraftFact, Proposal } from "./draft.ts"
import { CUSTOMER } from "./identity.ts"

const w = bilingual({
  about: [
    (from: "*" | readonly string[]) => `The text of each result${from === "*" ? "" : ` of ${from.join(", ")}`}.`,
    (from) => `${from === "*" ? "" : `${from.join("、")} `}每次返回的文本。`,
  ],
})

// The rules that are both learned and stock.

export function slug(text: string): string {
  return wordsOf(text).join("-")
}

export function identityFirst(tool: string): Proposal {
  return {
    kind: "identity",
    id: "identity-first",
    tool,
    must: has("facts", CUSTOMER),
    message: "Find out who the person is first.",
  }
}

export function knowsIt(
  tool: string,
  { name, path, isList }: Pick<Argument, "name" | "path" | "isList">,
  fact: string,
): Proposal {
  const what = thingOf(name) || fact
  return {
    kind: "known",
    id: `knows-the-${slug(what)}`,
    tool,
    argument: path,
    must: isList ? `${path}.all(one, one in facts.${fact})` : `${path} in facts.${fact}`,
    message: `Look the ${wordsOf(what).join(" ")} up first.`,
  }
}

export const RESULT_TEXT = "result_text"
export const LAST_CALL = "last_call"
/** The names of the facts that any draft may have. */
export const USUAL_FACTS = [CUSTOMER, RESULT_TEXT, LAST_CALL]

/** The texts that some tools gave back, for values that stand in prose. */
export function textsOf(name: string, from: string[] | "*"): DraftFact {
  const about = w.about(from)
  return { name, about, sources: [{ from, key: "text", value: "tool" }] }
}

/** Whatever the runs did, the user's own word is always a fair origin. `known` and `texts` are the names of facts. */
export function notInvented(
  tool: string,
  { name, path, isList }: Pick<Argument, "name" | "path" | "isList">,
  { known, texts, when }: { known?: string; texts?: string; when?: string },
): Proposal {
  const isSound = (value: string): string =>
    [
      `fromUser(${value})`,
      texts && `seen.${texts}.exists(told, told.contains(string(${value})))`,
      known && `${value} in seen.${known}`,
    ]
      .filter(Boolean)
      .join(" || ")
  return {
    kind: "origin",
    id: `${slug(thingOf(name) || name)}-not-invented`,
    tool,
    argument: path,
    when,
    must: isList ? `${path}.all(one, ${isSound("one")})` : isSound(path),
    message: `Take \`${name}\` from the user${known || texts ? " or from a result" : ""}.`,
  }
}
