import type { Language } from "./language.ts"

/** The language of a name such as `zh`, `zh-Hans-CN` or `en_GB.UTF-8`, if it is one of ours. */
export function languageNamed(name: string): Language | undefined {
  return /^(en|zh)(?:$|[-_.@])/.exec(name.trim().toLowerCase())?.[1] as Language | undefined
}

/** As in POSIX, the first variable that is not empty decides. Windows sets none, and there the system is asked. */
export function localeLanguage({ LC_ALL, LC_MESSAGES, LANG }: Record<string, string | undefined>): Language {
  return languageNamed(LC_ALL || LC_MESSAGES || LANG || new Intl.NumberFormat().resolvedOptions().locale) ?? "en"
}
