import { chooseLanguage, language } from "../../src/messages/language.ts"
import { settings } from "./settings.ts"

export type Locale = "en" | "zh-CN"

export function locale(): Locale {
  return language() === "en" ? "en" : "zh-CN"
}

/** The reader's own choice, or else the language that an --html report was written in, or else the browser's. */
export function startLanguage(): Promise<void> {
  const written = document.querySelector<HTMLMetaElement>('meta[name="nofluke-language"]')?.content
  return chooseLanguage((settings.language.get() ?? written ?? navigator.language).startsWith("zh") ? "zh" : "en")
}

export async function switchLanguage(next: Locale): Promise<void> {
  await chooseLanguage(next === "en" ? "en" : "zh")
  settings.language.set(next)
}
