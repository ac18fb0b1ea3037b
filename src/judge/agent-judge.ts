import type { ModelMessage, ToolResultPart } from "ai"
import { isRecord } from "../base/json.ts"
import type { Question } from "../grade/judging/question.ts"
import type { Call } from "./judge-line.ts"
import type { ModelAnswer } from "./open-model.ts"
import { FRAMES } from "./prompt/frames.ts"
import type { Prompt } from "./prompt/prompt.ts"
import { likelyTokens, wasCut } from "./prompt/tokens.ts"
import { type Reading, readReply } from "./read-reply.ts"
import { type RunTool, runTools } from "./run-tools.ts"

export interface Budget {
  maxCalls: number
  budgetTokens: number
  /** The most that one request may hold. */
  room: number
}

const LONGEST_PAGE = 12_000

/** A model that looks through the run and the world for itself, until it answers or its budget is spent. */
export async function askAgentJudge(
  question: Question,
  prompt: Prompt,
  { maxCalls, budgetTokens, room }: Budget,
  call: (request: Omit<Call, "onFailure">) => Promise<ModelAnswer>,
): Promise<Reading> {
  const frame = FRAMES[prompt.language]
  const { system, lines } = prompt
  const tools = runTools(question, lines, Math.min(LONGEST_PAGE, Math.floor(room / 3)))
  const opening = [frame.agent(lines.steps.length, maxCalls), ...(tools.read_world ? [frame.world] : []), ...lines.tail]
  const messages: ModelMessage[] = [{ role: "user", content: `${opening.join("\n")}\n\n${prompt.question}` }]
  const sizeNow = (): number => likelyTokens(system + JSON.stringify([messages, tools]))
  const failed = (reason: string): Reading => ({ kind: "unreadable", reason })
  let [spent, read, hasSeen] = [0, "", false]

  for (let calls = 1; ; calls++) {
    const size = sizeNow()
    if (spent + size > budgetTokens) return failed(`Its budget of ${budgetTokens} tokens ran out before it answered.`)
    // The next request holds all of this one again.
    const isLast = calls === maxCalls || spent + 2 * size > budgetTokens || (calls > 1 && size > room * 0.8)
    if (isLast && calls > 1) messages.push({ role: "user", content: frame.lastCall })
    const answer = await call({ system, messages, tools })
    if (wasCut(`${system}${opening.join()}${prompt.question}${read}`, answer.usage?.input))
      return failed(
        `The endpoint read only ${answer.usage?.input} tokens of what it was sent. Set contextTokens to that.`,
      )
    spent += answer.usage ? answer.usage.input + answer.usage.output : size + likelyTokens(answer.text)
    if (answer.calls.length === 0) {
      const reading = readReply(answer, { criterion: question.criterion, shown: read, steps: lines.steps.length })
      return reading.kind === "verdict" && !hasSeen ? failed("It answered without reading any of the run.") : reading
    }
    if (isLast) return failed(`Its budget ran out after ${calls} calls and ${spent} tokens, before it answered.`)
    messages.push(...answer.messages)
    let left = room - sizeNow()
    const results = answer.calls.map(({ id, tool, args }): ToolResultPart => {
      const found = outputOf(Object.hasOwn(tools, tool) ? tools[tool] : undefined, args)
      const { shows, ...output }: Output =
        likelyTokens(found.value) > left ? { type: "error-text", value: "There is no room to read this too." } : found
      left -= likelyTokens(output.value)
      read += `${output.value}\n`
      hasSeen ||= shows === true
      return { type: "tool-result", toolCallId: id, toolName: tool, output }
    })
    messages.push({ role: "tool", content: results })
  }
}

interface Output {
  type: "text" | "error-text"
  value: string
  shows?: boolean
}

function outputOf(tool: RunTool | undefined, args: unknown): Output {
  if (!tool) return { type: "error-text", value: "There is no such tool." }
  try {
    const { text, shows } = tool.read(isRecord(args) ? args : {})
    return { type: "text", value: text, shows }
  } catch (error) {
    if (error instanceof RangeError) return { type: "error-text", value: error.message }
    throw error
  }
}
