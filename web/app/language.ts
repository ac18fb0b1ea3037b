import { settings } from "./settings.ts"

export type Language = "en" | "zh-CN"

export function language(): Language {
  return (settings.language.get() ?? navigator.language).startsWith("zh") ? "zh-CN" : "en"
}

type Pairs<Words> = { [Key in keyof Words]: readonly [english: Words[Key], chinese: NoInfer<Words[Key]>] }

/** Each entry is written in both languages, side by side, and is read in the one now chosen. */
export function bilingual<Words extends object>(pairs: Pairs<Words>): Readonly<Words> {
  const words = {}
  for (const [key, [english, chinese]] of Object.entries<readonly [unknown, unknown]>(pairs)) {
    Object.defineProperty(words, key, { enumerable: true, get: () => (language() === "en" ? english : chinese) })
  }
  return words as Words
}
