import { isRecord, parseIfJson } from "../../base/json.ts"
import { readContent, resultContent } from "../content.ts"
import { expectedIn, joinExpected, toolNamesIn } from "../expected.ts"
import { knownRole } from "../role.ts"
import { messageFields, noteUnreadFields } from "../unread.ts"
import { type Fields, fieldsOf, inEitherCase, listOf, recordsOf } from "../values/pick.ts"
import { readFinishedCalls } from "./finished-calls.ts"
import type { MessageShape } from "./message-shape.ts"

const CALLS = ["tools_called", "toolsCalled", "mcp_tools_called", "mcpToolsCalled"]
const FIELDS = messageFields("content", ...CALLS)

export const deepEval: MessageShape = {
  name: "deepeval",
  recognises: (turn) =>
    (turn.tools_called ?? turn.toolsCalled ?? turn.mcp_tools_called ?? turn.mcpToolsCalled ?? undefined) !==
      undefined &&
    knownRole(turn.role) === "assistant" &&
    Boolean(callsOf(turn)?.length),
  read(turn, transcript) {
    transcript.beginAnswer()
    // They are listed in the order made, and the content is what the agent said after them.
    for (const call of callsOf(turn) ?? []) {
      const args = inEitherCase(call, "input_parameters") ?? call.args ?? call.arguments
      const { content, isError } = fieldsOf(call.result)
      const result = call.output ?? resultContent(content) ?? call.result
      readFinishedCalls([{ name: call.name, args, result, status: isError ? "failed" : undefined }], transcript)
    }
    if (turn.content) readContent("assistant", turn.content, transcript)
    noteUnreadFields(turn, FIELDS, "assistant", transcript)
  },
  record: {
    recognises: (record) =>
      record.messages === undefined &&
      (Array.isArray(record.turns) ? record.turns.length > 0 && record.turns.every(isTurn) : isSingleTurn(record)),
    fields: ["turns", "input", "output", "actual_output", "actualOutput", "context", ...CALLS],
    asChat: (record) => ({
      id: record.name,
      outcome: typeof record.success === "boolean" ? record.success : undefined,
      // DeepEval's own context is a list of passages.
      context: isRecord(record.context) ? record.context : undefined,
      expected: joinExpected(listOf(record.turns).map((turn) => expectedIn(fieldsOf(turn)).expected)),
      messages: Array.isArray(record.turns) ? recordsOf(record.turns, "turns").flatMap(messagesOf) : messagesOf(record),
    }),
  },
  recordsIn(document) {
    const run = document.testRunData ?? document
    const cases = ["test_cases", "conversational_test_cases"].flatMap((name) => listOf(inEitherCase(run, name)))
    return cases.length > 0 ? cases : undefined
  },
}

/** Nothing when some are not written as DeepEval writes them. They are then left to become a gap. */
function callsOf(holder: Fields): Fields[] | undefined {
  const calls = CALLS.flatMap((name) => listOf(parseIfJson(holder[name] || undefined))).flatMap((call) =>
    typeof call === "string" ? (toolNamesIn(call)?.map((name) => ({ name })) ?? call) : call,
  )
  return calls.every((call) => typeof fieldsOf(call).name === "string") ? (calls as Fields[]) : undefined
}

function isSingleTurn(record: Fields): boolean {
  if (typeof record.input !== "string") return false
  const calls = callsOf(record)
  return calls !== undefined && (calls.length > 0 || inEitherCase(record, "actual_output") !== undefined)
}

const isTurn = (turn: unknown): boolean =>
  isRecord(turn) && ((knownRole(turn.role) !== undefined && turn.content !== undefined) || isSingleTurn(turn))

/** In early releases, the turns of a conversation are cases of their own. */
function messagesOf(turn: Fields): Fields[] {
  if (turn.role !== undefined) return [turn]
  const content = inEitherCase(turn, "actual_output") ?? turn.output
  return [
    { role: "user", content: turn.input },
    { role: "assistant", content, tools_called: callsOf(turn) },
  ]
}
