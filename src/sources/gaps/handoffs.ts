import { isRecord, parseIfJson } from "../../base/json.ts"
import type { Step, ToolStep } from "../../run/run.ts"
import { fieldsOf, fold } from "../values/pick.ts"
import { parsePythonRepr } from "../values/python-repr.ts"

const TRANSFER = /^(?:transfer|hand_?off)_(?:back_)?to_/

export function markHandoffs(steps: readonly Step[]): void {
  for (const step of steps) if (step.kind === "tool" && isHandoff(step)) step.handoff = true
}

/** The name is not enough, as an application's own tool may bear it. The framework's fixed answer must follow. */
function isHandoff({ tool, args, result, status }: ToolStep): boolean {
  if (status !== "ok" || !TRANSFER.test(tool)) return false
  const target = tool.replace(TRANSFER, "")
  // Google ADK has one tool for all handoffs.
  if (target === "agent" && Object.keys(fieldsOf(args)).join() === "agent_name") return true
  // OpenAI Agents.
  const data = typeof result === "string" ? (parsePythonRepr(result) ?? parseIfJson(result)) : result
  if (isRecord(data)) return typeof data.assistant === "string" && Object.keys(data).length === 1
  if (typeof result !== "string") return false
  // AutoGen.
  if (result.startsWith("Transferred to ") && result.includes(", adopting the role of ")) return true
  // LangGraph. A tool that moves money or calls in a person could well answer in the same words.
  const named = /^Successfully transferred (?:back )?to (.{1,100})$/.exec(result)?.[1]
  return (
    named !== undefined &&
    fold(named) === fold(target) &&
    Object.keys(fieldsOf(args)).length === 0 &&
    !/human/i.test(target)
  )
}
