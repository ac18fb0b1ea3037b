import { InputError } from "../../base/input-error.ts"
import type { Label } from "../../grade/judging/calibration.ts"
import { ID_COLUMNS } from "../outcomes.ts"
import { parseOutcome } from "../values/outcome.ts"
import { describe, fold, label } from "../values/pick.ts"

const words = (text: string): string[] => text.split(" ")

/** The columns that a file of labels and a file of labels with verdicts share. */
export const LABEL_COLUMNS = {
  id: ID_COLUMNS,
  question: words("question rubric goal rule criterion 问题 問題 评分项 指标"),
  by: words(
    "by labelled_by labeled_by labeller labeler annotator rater reviewer author who name 标注人 标注者 标注员 评审人 姓名",
  ),
  kind: words(
    "kind by_kind labeller_kind labeler_kind annotator_kind annotator_type label_source source 来源 标注来源 标注方式",
  ),
  note: words("note notes comment comments 备注 说明"),
}

export const HUMAN_COLUMNS = words("human human_label gold label answer 人工 人工标注 人工标签 标注 标签 答案")

const UNCLEAR = new Set(words("unclear unsure ? 不确定 无法判断 不清楚"))
const KINDS = new Map<string, Label["kind"]>([
  ...words("person human people manual 人 人工").map((word) => [word, "person"] as const),
  ...words("model llm ai machine auto automatic judge 模型 大模型 机器 自动").map((word) => [word, "model"] as const),
])
/** Claude and Gemma are also people's names, so those count only with a version or a size. */
const MODEL_NAME =
  /^(?:[\w.-]+\/)?(?:(?:chat)?gpt|deepseek|qwen|qwq|chatglm|glm-?\d|(?:smol)?lm\d|llama|mi[sx]tral|通义|文心|豆包|o\d\b|(?:claude|gemini|gemma|kimi|grok|phi|doubao|ernie)[\s_-]*(?:k?\d|opus|sonnet|haiku|pro\b|flash|seed))/i

/** Yes, no or a level. Nothing for a blank, and null for "unclear". */
export function parseAnswer(value: unknown, column: string): number | null | undefined {
  if (typeof value === "string" && UNCLEAR.has(fold(value))) return null
  try {
    return parseOutcome(value)
  } catch {
    throw new InputError(`The ${column} is ${describe(value)}. Write yes, no, unclear, or a level from 0 to 1.`)
  }
}

/** A model's name makes a label a model's, whatever the row says of its kind. */
export function kindOf(by: string, written: unknown): Label["kind"] {
  const text = nameIn(written)
  const said = text === undefined ? "person" : KINDS.get(fold(text))
  if (!said) throw new InputError(`The kind of labeller is ${describe(written)}. Write person or model.`)
  return MODEL_NAME.test(by) || (KINDS.get(fold(by)) === "model" && by !== "Ai") ? "model" : said
}

/** A spreadsheet's text, without the quote that kept it from being a formula. */
export function nameIn(value: unknown): string | undefined {
  return (
    label(value)
      ?.trim()
      .replace(/^'(?=[=+@-])/, "") || undefined
  )
}
