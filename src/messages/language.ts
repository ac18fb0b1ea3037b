import type { Entries, Message, Worded } from "../base/message.ts"
import { EN } from "./en/index.ts"
import { textIn } from "./message.ts"

export type Language = "en" | "zh"

const adviceFirst = (advice: string | undefined, rest: string | undefined): string =>
  [advice, rest].filter(Boolean).join(" ")

/** A person reads a rule's or a goal's own words first. The stored text, which programs read, has them last. */
const SHOWN_EN: typeof EN = {
  ...EN,
  finding: ({ advice, evidence }, text) => adviceFirst(advice, EN.finding({ evidence }, text)),
  goal_with_advice: ({ advice, reason }, text) => adviceFirst(advice, reason && text(reason)),
}

// Only what is shown to a person reads these. What is stored, and what programs get, is always English beside its code.
let chosen: Language = "en"
let entries: Entries = SHOWN_EN

export function language(): Language {
  return chosen
}

/** The Chinese catalogue is loaded only when it is wanted. */
export async function chooseLanguage(next: Language): Promise<void> {
  entries = next === "zh" ? (await import("./zh/index.ts")).ZH : SHOWN_EN
  chosen = next
}

/** For what programs read, where it shares its words with a report. `work` may not wait for anything. */
export function inEnglish<Result>(work: () => Result): Result {
  const before = [chosen, entries] as const
  ;[chosen, entries] = ["en", EN]
  try {
    return work()
  } finally {
    ;[chosen, entries] = before
  }
}

/** A message in the chosen language. Where the catalogue cannot word it, its stored text is shown. */
export function say(one: Message | Worded): string {
  return textIn(entries, one)
}

/** For a record that has its English under another name than `message`, or in a sibling field. */
export function sayOf(record: Partial<Message> | undefined, english: string): string {
  return say({ code: record?.code, values: record?.values, message: english })
}

type Pairs<Words> = { [Key in keyof Words]: readonly [english: Words[Key], chinese: NoInfer<Words[Key]>] }

/** The words of one page or report. Each entry is written in both languages, and is read in the one now chosen. */
export function bilingual<Words extends object>(pairs: Pairs<Words>): Readonly<Words> {
  const words = {}
  for (const [key, [english, chinese]] of Object.entries<readonly [unknown, unknown]>(pairs)) {
    Object.defineProperty(words, key, { enumerable: true, get: () => (chosen === "en" ? english : chinese) })
  }
  return words as Words
}
