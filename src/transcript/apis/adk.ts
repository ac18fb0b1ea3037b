import { isRecord } from "../../base/json.ts"
import type { Expected } from "../../run/run.ts"
import { contentText } from "../content.ts"
import { expectedOf } from "../expected.ts"
import type { Transcript } from "../transcript.ts"
import { type Fields, fieldsOf, inEitherCase, label, listOf, presentFields, recordsOf } from "../values/pick.ts"
import { isGeminiContent, readGeminiContent } from "./gemini.ts"
import type { MessageShape } from "./message-shape.ts"

/** Google's Agent Development Kit: a session's events, the cases of an evalset, and the results of evaluating one. */
export const adk: MessageShape = {
  name: "adk",
  recognises: (message) => isEvent(message) || isEarlyTurn(message),
  read(event, transcript) {
    const content = fieldsOf(event.content)
    const isPerson = event.author === "user"
    const parts = listOf(content.parts)
    const heard = fieldsOf(inEitherCase(event, isPerson ? "input_transcription" : "output_transcription")).text
    if (parts.length > 0 || heard) {
      // An agent's event has the role "user" when it holds results. Any words in it are still not the person's.
      const holdsResults = parts.some((part) => inEitherCase(part, "function_response"))
      const role = isPerson ? "user" : holdsResults || parts.some(isOwnRequest) ? "tool" : "model"
      const [model, usage] = ["model_version", "usage_metadata"].map((name) => inEitherCase(event, name))
      readGeminiContent({ role, parts: parts.length > 0 ? parts : [heard], model, usage }, transcript, readOwnPart)
    }
    const error = inEitherCase(event, "error_message") ?? inEitherCase(event, "error_code")
    if (error !== undefined) transcript.other("error", contentText(error))
  },
  isStampedEarly: true,
  list: {
    marks: (message) => (message.partial === true && isEvent(message)) || isEarlyTurn(message),
    arrange: (messages) =>
      withoutRepeatedChunks(
        messages.flatMap<Fields>((one) => (isEarlyTurn(one) ? eventsOf(earlyInvocation(one)) : one)),
      ),
  },
  record: {
    recognises: (record) =>
      (Array.isArray(record.events) && isEvent(fieldsOf(record.events[0]))) ||
      (Array.isArray(record.conversation) && inEitherCase(record.conversation[0], "user_content") !== undefined) ||
      (Array.isArray(record.data) && isEarlyTurn(fieldsOf(record.data[0]))) ||
      (record.final_eval_status ?? record.finalEvalStatus) !== undefined,
    fields: [
      ...["events", "past_events", "event_logs", "state", "context", "conversation", "data", "initial_session"],
      ...["session_input", "session_details", "eval_metric_result_per_invocation", "overall_eval_metric_results"],
      ...["sessionInput", "sessionDetails", "evalMetricResultPerInvocation", "overallEvalMetricResults"],
    ],
    asChat(record) {
      const { data, name: title } = record
      if (Array.isArray(data) && isEarlyTurn(fieldsOf(data[0])))
        return { id: title, case: record.case ?? title, context: record.context, messages: data }
      const session = fieldsOf(inEitherCase(record, "session_details") ?? record)
      const events = [...listOf(session.past_events), ...listOf(session.events)]
      const evaluated = listOf(inEitherCase(record, "eval_metric_result_per_invocation"))
      const invocations = record.conversation ?? evaluated.map((one) => inEitherCase(one, "actual_invocation"))
      const name = inEitherCase(record, "eval_id")
      // Early releases call the state "context". Tools write to it, so rules must not trust it.
      const isEarly = record.event_logs !== undefined
      const state = isEarly ? record.context : session.state
      return {
        id: record.conversation ? name : inEitherCase(record, "session_id") || name,
        case: record.case ?? name,
        outcome: OUTCOMES.get(inEitherCase(record, "final_eval_status")),
        context: isEarly ? undefined : record.context,
        data,
        expected: expectedOfResult(record, evaluated),
        metadata: record.metadata ?? presentFields({ state: presentFields(fieldsOf(state)) }),
        messages: events.length > 0 ? events : recordsOf(invocations, "conversation").flatMap(eventsOf),
      }
    },
  },
  recordsIn(document) {
    const cases = inEitherCase(document, "eval_cases") ?? inEitherCase(document, "eval_case_results")
    return Array.isArray(cases) ? cases : undefined
  },
}

const OUTCOMES = new Map<unknown, boolean>([
  [1, true],
  ["PASSED", true],
  [2, false],
  ["FAILED", false],
])

function isEvent(event: Fields): boolean {
  if (typeof event.author !== "string" || event.role !== undefined) return false
  if (isGeminiContent(event.content)) return true
  const isBare = typeof event.content !== "string" && !Array.isArray(event.content)
  return isBare && ((event.invocation_id ?? event.invocationId) !== undefined || isRecord(event.actions))
}

/** The whole of a streamed answer follows its chunks, unless the stream broke off. */
function withoutRepeatedChunks(events: readonly Fields[]): Fields[] {
  const finished = new Set<string>()
  const kept = events.toReversed().filter((event) => {
    const key = JSON.stringify([event.author, inEitherCase(event, "invocation_id")])
    if (event.partial === true) return !finished.has(key)
    if (event.content) finished.add(key)
    return true
  })
  return kept.reverse()
}

/** ADK asks the client for a confirmation or a credential with a call of its own, which is no tool's. */
const OWN_REQUEST = /^adk_request_/
const isOwnRequest = (part: unknown): boolean =>
  OWN_REQUEST.test(label(fieldsOf(inEitherCase(part, "function_call")).name) ?? "")

function readOwnPart(part: Fields, transcript: Transcript): boolean {
  const name = label(part.name)
  const error = label(fieldsOf(part.response).error)
  const call = part.type === "function_response" ? transcript.waiting(label(part.id), name) : undefined
  if (name !== undefined && OWN_REQUEST.test(name)) transcript.other(name)
  else if (call && error?.startsWith("This tool call requires confirmation")) transcript.hold(call)
  else if (call && error === "This tool call is rejected.") transcript.result({ status: "denied", error }, call)
  else if (call && part.response === UNRECORDED) transcript.result({ status: "unknown" }, call)
  else return false
  return true
}

const UNRECORDED = Symbol("unrecorded")

/** Beside what the agent really did, the expected calls are not a run. */
const isEarlyTurn = (turn: Fields): boolean =>
  Array.isArray(turn.expected_tool_use) &&
  typeof turn.query === "string" &&
  (turn.actual_tool_use ?? turn.response ?? turn.output ?? turn.answer ?? turn.role) === undefined

/** An invocation as the first releases wrote it in evalsets and `.test.json` files. */
function earlyInvocation(turn: Fields): Fields {
  const saying = (text: unknown): Fields => ({ parts: label(text) ? [{ text }] : [] })
  const uses = recordsOf(turn.expected_tool_use, "expected_tool_use")
  const said = recordsOf(turn.expected_intermediate_agent_responses, "expected_intermediate_agent_responses")
  return {
    user_content: saying(turn.query),
    intermediate_data: {
      tool_uses: uses.map(({ tool_name, tool_input }) => ({ name: tool_name, args: tool_input })),
      intermediate_responses: said.map(({ author, text }) => [author, saying(text).parts]),
    },
    final_response: saying(turn.reference),
  }
}

/** The invocations of one case of an evalset. */
export function invocationsIn({ conversation, data }: Fields): Fields[] | undefined {
  if (Array.isArray(conversation) && inEitherCase(conversation[0], "user_content")) return conversation.map(fieldsOf)
  const turns = listOf(data).map(fieldsOf)
  return turns[0] && isEarlyTurn(turns[0]) ? turns.map(earlyInvocation) : undefined
}

export function textOfContent(content: unknown): string {
  const parts = listOf(fieldsOf(content).parts).map(fieldsOf)
  return parts.flatMap(({ text, thought }) => (thought ? [] : (label(text) ?? []))).join("\n")
}

export function expectedOfInvocations(invocations: readonly Fields[]): Expected | undefined {
  const parts = invocations.flatMap(eventsOf).flatMap(({ content }) => listOf(fieldsOf(content).parts))
  const calls = parts.flatMap((part) => (isOwnRequest(part) ? [] : (inEitherCase(part, "function_call") ?? [])))
  const hasCalls = invocations.some((one) => inEitherCase(one, "intermediate_data"))
  return expectedOf(hasCalls ? calls : undefined, textOfContent(inEitherCase(invocations.at(-1), "final_response")))
}

/** A side that no metric compared did not decide the outcome, and so cannot explain it. */
function expectedOfResult(result: Fields, evaluated: readonly unknown[]): Expected | undefined {
  const invocations = evaluated.map((one) => inEitherCase(one, "expected_invocation"))
  if (!invocations.every(isRecord)) return undefined
  const { calls, output } = expectedOfInvocations(invocations) ?? {}
  const metrics = listOf(inEitherCase(result, "overall_eval_metric_results")).map((one) =>
    String(inEitherCase(one, "metric_name")),
  )
  if (metrics.length === 0) return expectedOf(calls, output)
  return expectedOf(
    metrics.some((name) => name.includes("trajectory")) ? (calls ?? []) : undefined,
    metrics.some((name) => name.includes("response_match")) ? output : undefined,
  )
}

/** An invocation is one message of the person, with all that the agent did about it. */
function eventsOf(invocation: Fields): Fields[] {
  const data = inEitherCase(invocation, "intermediate_data")
  const listed = (name: string): unknown[] => listOf(inEitherCase(data, name))
  const event = (content: unknown, author = "agent"): Fields => ({ author, actions: {}, content })
  const responses = listed("tool_responses").map(fieldsOf)
  // They are listed in the order made. Most evalsets keep no results.
  const calls = listed("tool_uses").flatMap((function_call) => {
    const { id, name } = fieldsOf(function_call)
    const at = responses.findIndex((one) => (one.id && id ? one.id === id : one.name === name))
    const function_response = at < 0 ? { id, name, response: UNRECORDED } : responses.splice(at, 1)[0]
    return [event({ parts: [{ function_call }] }), event({ parts: [{ function_response }] })]
  })
  return [
    event(inEitherCase(invocation, "user_content"), "user"),
    ...listed("invocation_events").map((one) => ({ actions: {}, ...fieldsOf(one) })),
    ...calls,
    ...responses.map((function_response) => event({ parts: [{ function_response }] })),
    ...listed("intermediate_responses").map((said) => event({ parts: listOf(said)[1] })),
    event(inEitherCase(invocation, "final_response")),
  ]
}
