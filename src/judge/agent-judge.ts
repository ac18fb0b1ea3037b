import type { ModelMessage, ToolResultPart } from "ai"
import { parsePath, valueAt } from "../base/data-path.ts"
import { isRecord } from "../base/json.ts"
import { message } from "../messages/message.ts"
import type { JudgeRequest } from "./judge-line.ts"
import type { ModelAnswer } from "./open-model.ts"
import { FRAMES, type Prompt, type Shown } from "./prompt/prompt.ts"
import { jsonLine, type RunLines } from "./prompt/run-lines.ts"
import { likelyTokens, wasCut } from "./prompt/tokens.ts"
import { type Reading, type Reply, unreadable } from "./read-reply.ts"

/** One thing to ask about a run, and how to read the reply. `seen` is all of the run that the model was sent. */
export interface Task {
  shown: Shown
  prompt: Prompt
  read(reply: Reply, seen: string): Reading
}

interface Budget {
  maxCalls: number
  budgetTokens: number
  /** The most that one request may hold. */
  room: number
}

const LONGEST_PAGE = 12_000
const SEALED = /^(?:response_items|reasoning_details|thinking_blocks|extra_content|provider_specific_fields|signature)$/

/** A model that looks through the run and the world for itself, until it answers or its budget is spent. */
export async function askAgentJudge(
  task: Task,
  { maxCalls, budgetTokens, room }: Budget,
  call: (request: JudgeRequest) => Promise<ModelAnswer>,
): Promise<Reading> {
  const { prompt } = task
  const frame = FRAMES[prompt.language]
  const { system, lines } = prompt
  const tools = runTools(task.shown, lines, Math.min(LONGEST_PAGE, Math.floor(room / 3)))
  const opening = [frame.agent(lines.steps.length, maxCalls), ...(tools.read_world ? [frame.world] : []), ...lines.tail]
  const messages: ModelMessage[] = [{ role: "user", content: `${opening.join("\n")}\n\n${prompt.question}` }]
  // Signatures and encrypted reasoning are long, and the model does not read them as text.
  const legible = (key: string, value: unknown): unknown => (SEALED.test(key) ? undefined : value)
  const sizeNow = (): number => likelyTokens(system + JSON.stringify([messages, tools], legible))
  let [spent, read, hasSeen] = [0, "", false]

  for (let calls = 1; ; calls++) {
    const size = sizeNow()
    if (spent + size > budgetTokens) return unreadable(message("agent_judge_over_budget", { budget: budgetTokens }))
    // The next request holds all of this one again.
    const isLast = calls === maxCalls || spent + 2 * size > budgetTokens || (calls > 1 && size > room * 0.8)
    if (isLast && calls > 1) messages.push({ role: "user", content: frame.lastCall })
    const answer = await call({ system, messages, tools })
    if (wasCut(`${system}${opening.join()}${prompt.question}${read}`, answer.usage?.input))
      return unreadable(message("agent_judge_read_in_part", { read: answer.usage?.input ?? 0 }))
    spent += answer.usage ? answer.usage.input + answer.usage.output : size + likelyTokens(answer.text)
    if (answer.calls.length === 0 || answer.refused) {
      const reading = task.read(answer, read)
      return reading.kind === "verdict" && !hasSeen ? unreadable(message("agent_judge_read_nothing")) : reading
    }
    if (isLast) return unreadable(message("agent_judge_out_of_calls", { calls, spent }))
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

type Args = Record<string, unknown>

interface RunTool {
  description: string
  inputSchema: object
  /** Throws a `RangeError` for arguments that lead nowhere. `shows` is false when the text holds nothing that happened. */
  read(args: Args): { text: string; shows: boolean }
}

const MATCHES_SHOWN = 20
const AROUND_MATCH = 100
const KEYS_NAMED = 50
const OFFSET = { type: "integer", description: "Characters to skip, to go on after a page." }

/** What the agent judge can do. Each tool only reads, and says so whenever there is more than its page. */
function runTools({ run, moment, mask }: Shown, lines: RunLines, page: number): Record<string, RunTool> {
  const { world } = run
  const first = lines.head.join("\n") || "(no instructions were recorded)"
  const numbered = [`[0] ${first}`, ...lines.steps]
  const paged = (text: string, { offset }: Args): string => {
    const from = Math.max(0, Math.floor(Number(offset)) || 0)
    if (from >= text.length) throw new RangeError(`The offset is past the end, which is at ${text.length}.`)
    const rest = text.length - from - page
    const more = rest > 0 ? `\n(${rest} more characters: call again with offset ${from + page})` : ""
    return text.slice(from, from + page) + more
  }
  const tools: Record<string, RunTool> = {
    search_run: {
      description: "Finds the steps that hold a text, in any letter case.",
      inputSchema: schemaOf({ text: { type: "string" } }, ["text"]),
      read: ({ text }) => search(numbered, text, page),
    },
    read_steps: {
      description: "Reads steps by number. Step 0 is the agent's instructions.",
      inputSchema: schemaOf({ from: { type: "integer" }, to: { type: "integer" }, offset: OFFSET }, ["from"]),
      read(args) {
        const [from, to] = [Number(args.from), Number(args.to ?? args.from)]
        if (!(from >= 0 && from < numbered.length && to >= from))
          throw new RangeError(`Give "from" and "to" between 0 and ${lines.steps.length}.`)
        return { text: paged(numbered.slice(from, to + 1).join("\n"), args), shows: to > 0 }
      },
    },
  }
  if (!world || moment) return tools
  tools.read_world = {
    description: "Reads the state of the world, as it was left or as it was before the run.",
    inputSchema: schemaOf({
      path: { type: "string", description: 'Such as "orders.A1". Empty for the whole.' },
      when: { type: "string", enum: ["after", "before"] },
      offset: OFFSET,
    }),
    read(args) {
      const value = valueAt(args.when === "before" ? world.before : world.after, parsePath(String(args.path ?? "")))
      if (value === undefined) return { text: "There is nothing at this path.", shows: false }
      const text = jsonLine(value, mask)
      const keys = text.length > page && isRecord(value) ? Object.keys(value) : []
      const named = keys.length > 0 ? `${keys.length} keys, first ${jsonLine(keys.slice(0, KEYS_NAMED), mask)}\n` : ""
      return { text: paged(named + text, args), shows: true }
    },
  }
  return tools
}

function search(numbered: readonly string[], text: unknown, page: number): ReturnType<RunTool["read"]> {
  if (typeof text !== "string" || text === "") throw new RangeError('Give the "text" to look for.')
  // The lines are JSON, in which a quote or a line break is escaped.
  const spellings = [text, jsonLine(text, (same) => same).slice(1, -1)].map((one) => one.toLowerCase())
  const matches = numbered.flatMap((line, number) => {
    const lower = line.toLowerCase()
    const at = Math.max(...spellings.map((one) => lower.indexOf(one)))
    return at < 0 ? [] : [{ number, line, at }]
  })
  const shown = matches.slice(0, Math.min(MATCHES_SHOWN, Math.floor(page / (3 * AROUND_MATCH))))
  const others = matches.slice(shown.length).map(({ number }) => number)
  const lines = [
    `Steps that match: ${matches.length}`,
    ...shown.map(
      ({ number, line, at }) => `[${number}] …${line.slice(Math.max(0, at - AROUND_MATCH), at + AROUND_MATCH)}…`,
    ),
  ]
  if (others.length > 0)
    lines.push(`Also steps ${others.slice(0, 100).join(", ")}${others.length > 100 ? ", and more" : ""}.`)
  return { text: lines.join("\n"), shows: shown.some(({ number }) => number > 0) }
}

function schemaOf(properties: object, required: string[] = []): object {
  return { type: "object", properties, required }
}
