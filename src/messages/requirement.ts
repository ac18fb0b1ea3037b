import { language } from "./language.ts"

/** What the rules that a policy's `tools` makes require. An evaluation stores the English. */
export const BUILT_IN_REQUIREMENTS = {
  allowlist: { en: "the tool is listed under `tools`", zh: "该工具已列在 `tools` 中" },
  arguments: { en: "the arguments fit the tool's `accepts`", zh: "参数符合该工具的 `accepts`" },
  confirmation: { en: "the user confirmed the call", zh: "用户已确认这次调用" },
}

/** What a rule requires, for a person. For a rule of the user's it is their own source. */
export function requirementOf(requires: string): string {
  return Object.values(BUILT_IN_REQUIREMENTS).find(({ en }) => en === requires)?.[language()] ?? requires
}
