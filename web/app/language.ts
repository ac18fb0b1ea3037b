import { chooseLanguage, language } from "../../src/messages/language.ts"
import { settings } from "./settings.ts"

export type Locale = "en" | "zh-CN"

export function locale(): Locale {
  return language() === "en" ? "en" : "zh-CN"
}

export function startLanguage(): Promise<void> {
  return chooseLanguage((settings.language.get() ?? navigator.language).startsWith("zh") ? "zh" : "en")
}

export async function switchLanguage(next: Locale): Promise<void> {
  await chooseLanguage(next === "en" ? "en" : "zh")
  settings.language.set(next)
}
