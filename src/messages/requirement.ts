import { language } from "./language.ts"

/** Of the rules that a policy's `tools` makes, by the English that is stored. */
const BUILT_IN = new Map([
  ["the tool is listed under `tools`", "该工具已列在 `tools` 中"],
  ["the arguments fit the tool's `accepts`", "参数符合该工具的 `accepts`"],
  ["the user confirmed the call", "用户已确认这次调用"],
])

/** What a rule requires, for a person. For a rule of the user's it is their own source. */
export function requirementOf(requires: string): string {
  return (language() === "zh" && BUILT_IN.get(requires)) || requires
}
