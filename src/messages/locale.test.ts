import { expect, test, vi } from "vitest"
import { languageNamed, localeLanguage } from "./locale.ts"

test("a language may be named with a region, a script or an encoding", () => {
  for (const name of ["zh", "ZH", "zh-CN", "zh_CN", "zh_TW.Big5", "zh-Hans-CN"]) expect(languageNamed(name)).toBe("zh")
  for (const name of ["en", "en-US", "en_GB.UTF-8"]) expect(languageNamed(name)).toBe("en")
  for (const name of ["", "fr", "zha", "C", "cn"]) expect(languageNamed(name)).toBeUndefined()
})

test.each([
  [{ LANG: "zh_CN.UTF-8" }, "zh"],
  [{ LC_MESSAGES: "C", LANG: "zh_CN.UTF-8" }, "en"],
  [{ LC_ALL: "zh_CN.UTF-8", LC_MESSAGES: "en_US", LANG: "en_US" }, "zh"],
  [{ LC_ALL: "", LC_MESSAGES: "", LANG: "zh_SG" }, "zh"],
  [{ LC_ALL: "fr_FR", LANG: "zh_CN" }, "en"],
])("the locale %j is %s", (env, expected) => {
  expect(localeLanguage(env)).toBe(expected)
})

test("with no variable, the system's language is taken", () => {
  const system = vi.spyOn(Intl.NumberFormat.prototype, "resolvedOptions").mockReturnValue({ locale: "zh-CN" })
  const found = localeLanguage({})
  system.mockRestore()
  expect(found).toBe("zh")
})
