import { either, TYPES, zh } from "./phrases.ts"

const typeName = (name: string): string => (name === "integer" ? "整数" : (TYPES[name] ?? name))
const BOUNDS: Record<string, string> = { less: "下限", greater: "上限" }

/** The JSON Schema validator gives only English sentences, with their figures inside. */
const WORDINGS: [RegExp, (...parts: string[]) => string][] = [
  [
    /type "(\w+)" is invalid\. Expected "(.+)"$/,
    (found, wanted) => zh`应为${either(wanted.split('", "').map(typeName))}，实际却是${typeName(found)}`,
  ],
  [/does not have required property "(.*)"$/, (key) => `缺少必填字段“${key}”`],
  [/has "(.*)" but does not have "(.*)"$/, (key, other) => `有“${key}”却没有“${other}”`],
  [/Property "(.*)" does not match (?:additional|unevaluated) properties schema$/, (key) => `不允许有字段“${key}”`],
  [/Property (?:name )?"(.*)" does not match schema$/, (key) => `字段“${key}”不符合要求`],
  [/String does not match pattern$/, () => "文本不匹配要求的正则表达式"],
  [/String does not match format "(.*)"$/, (format) => `文本不符合“${format}”格式`],
  [/String is too short \((\d+) < (\d+)\)$/, (size, least) => `文本只有 ${size} 个字符，至少应有 ${least} 个`],
  [/String is too long \((\d+) > (\d+)\)$/, (size, most) => `文本有 ${size} 个字符，最多只能有 ${most} 个`],
  [/Array has too few items \((\d+) < (\d+)\)$/, (size, least) => `列表只有 ${size} 项，至少应有 ${least} 项`],
  [/Array has too many items \((\d+) > (\d+)\)$/, (size, most) => `列表有 ${size} 项，最多只能有 ${most} 项`],
  [/Duplicate items at indexes (\d+) and (\d+)$/, (one, other) => `下标为 ${one} 和 ${other} 的两项重复`],
  [/Array (?:is empty|has less|does not contain|must contain|may contain).*$/, () => "列表中符合要求的项数不对"],
  [/Items did not match .*schema$/, () => "列表中有不符合要求的项"],
  [
    /(\S+) is (less|greater) than (?:or equal to )? ?(\S+)$/,
    (value, side, bound) => `${value} 不在允许的范围内（${BOUNDS[side]}为 ${bound}）`,
  ],
  [/(\S+) is not a multiple of (\S+)$/, (value, step) => `${value} 不是 ${step} 的整数倍`],
  [/does not have at least \d+ properties$/, () => "字段的个数不符合要求"],
  [
    /(?:does not match (?:any subschemas|every subschema|exactly one subschema.*|"\w+" schema)|matched "not" schema|does not fit)$/,
    () => "不符合要求的结构",
  ],
  [/does not match any of (\[.*)$/, (allowed) => `必须是 ${allowed} 之一`],
  [/does not match (.+)$/, (only) => `必须是 ${only}`],
]

/** How a value breaks a JSON Schema, after the path to it. What is not known here stays in the validator's words. */
export function misfitOf(said: string): string {
  for (const [pattern, word] of WORDINGS) {
    const found = pattern.exec(said)
    const path = found && said.slice(0, found.index)
    if (found && (path === "" || path?.endsWith(": "))) return path.replace(/: $/, "：") + word(...found.slice(1))
  }
  return said
}
