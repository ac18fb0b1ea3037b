import type { Entries, Message, Text } from "../../base/message.ts"
import { plural } from "../../base/wording.ts"
import { type Excerpt, shown } from "./records.ts"

/** A run gets one gap of each kind, which names the first place and counts the others. */
type Places = { place: Message; more: number }
type Span = { span: Excerpt }
type Settings = { settings: string[] }
type Product = { product: string }

const andMore = (more: number): string => (more > 0 ? ` (and ${plural(more, "more place")})` : "")
const capital = (words: string): string => words.charAt(0).toUpperCase() + words.slice(1)
const all = (names: string[]): string => [names.slice(0, -1).join(", "), names.at(-1)].filter(Boolean).join(" and ")

const afterPlaces =
  (rest: string) =>
  ({ place, more }: Places, text: Text): string =>
    `${capital(text(place))}${andMore(more)} ${rest}`

const afterPlace =
  (rest: string) =>
  ({ place }: { place: Message }, text: Text): string =>
    `${capital(text(place))} ${rest}`

const RECORD_WHOLE = "Record whole values: raise the length limit of the logger, or turn its masking off."
const EXPORT_ALL =
  "is missing, so steps may be missing too. Export every span of the trace, and flush the exporter before the process exits."

/** The gaps that a reader notes as it goes, each at a place. */
export const GAPS_AT_PLACES = {
  gap_unread_call: afterPlaces(
    'may stand for a tool call that was not read. Put each call in "tool_calls" of an assistant\'s message, with its name and arguments, and its result in a message with the role "tool". If no call was made, leave this out of the record.',
  ),
  gap_unread_call_column: afterPlaces(
    "may hold a tool call that was not read. Name the columns of calls with --map tool=COLUMN,args=COLUMN,result=COLUMN, or a column of JSON lists with --map tool_calls=COLUMN. If no call was made, remove the column.",
  ),
  gap_unread_reply: afterPlaces(
    "may hold a reply that was not read. Make each reply an assistant's message of the conversation. If the agent did not say it, leave it out of the record.",
  ),
  gap_unread_reply_column: afterPlaces(
    "may hold a reply that was not read. Give each reply a row of its own, or name the column of replies with --map output=COLUMN. If the agent did not say it, remove the column.",
  ),
  gap_unread_text: afterPlaces(
    'may hold text that was not read. Put the text in "content", as a string or in parts of the type "text".',
  ),
  gap_unread_text_column: afterPlaces(
    "may hold text that was not read. Name the column of messages with --map content=COLUMN. If nobody said it, remove the column.",
  ),
  gap_result_without_call: afterPlaces(
    "holds the result of a call that is not recorded. Record the call before it, with the same call id.",
  ),
  gap_lost_line: afterPlaces("may lack a message, as a line of its file could not be read. Mend or remove that line."),
  gap_row_without_conversation: afterPlaces(
    "names no conversation, and may not belong to the one above it. Name the conversation in every row.",
  ),
  gap_rows_tied: afterPlaces(
    "has the same time as another row, and the rows are not in order. Sort them, or record finer times.",
  ),
  gap_rows_newest_first: afterPlaces(
    "has a time that could not be read, and the rows seem to list the newest message first. Write times such as 2025-03-14T09:05:00Z.",
  ),
  gap_items_at_provider: afterPlaces("stands for items that are kept at the provider. Record the items themselves."),
  gap_run_without_steps: afterPlaces(
    'is from a run whose steps are not recorded, and only the steps show its calls. List the steps of each run, and save them under "steps" beside the messages.',
  ),
  gap_calls_in_code: afterPlaces(
    "ran code that may call tools, and does not record which of them ran. Send the agent's traces, which have a span for each call, or use an agent that calls its tools directly.",
  ),
  gap_message_removed: afterPlaces(
    "removes an earlier message, so the record may lack it. Record every message, and not the trimmed history.",
  ),
  gap_call_only_in_events: afterPlaces(
    "is not among its messages, as happens with a sub-agent's calls and a shortened history. Have the solver keep every call and result in the sample's messages.",
  ),
  gap_observation_without_call: afterPlaces(
    'has an observation that answers no recorded call. Record what the agent did in the step\'s "tool_calls".',
  ),
  gap_subagent_elsewhere: afterPlaces(
    'names a sub-agent whose steps are in another file. Put its trajectory in "subagent_trajectories".',
  ),
  gap_starts_elsewhere: afterPlaces(
    'is copied from an earlier trajectory, whose own steps are in another file. Put the steps of both in one file, without those that have "is_copied_context".',
  ),
  gap_continues_elsewhere: afterPlaces(
    "says that the run goes on in another file. Put the steps of both in one file, and remove this field.",
  ),
  gap_subagent_file_missing: afterPlaces(
    "started a sub-agent whose steps were not among the files. Grade the folder that holds the session files of both.",
  ),
  gap_session_starts_earlier: afterPlaces(
    "goes on from messages that are in another file. Grade the whole session file, or the folder that holds it.",
  ),
  gap_session_call_unread: afterPlaces(
    "may stand for tool calls that the file does not show in a known form. Grade the agent's telemetry, which has each call.",
  ),
  gap_only_result: afterPlaces(
    "is only the result of a run, without its calls. Run Claude Code with --output-format stream-json --verbose, or grade its session file.",
  ),
  gap_unknown_source: afterPlaces("has a source that is not known. Use system, user or agent."),
} satisfies Entries

/** What a transcript or a trace lacks. */
export const GAPS = {
  ...GAPS_AT_PLACES,
  gap_call_as_text: ({ step, more }: { step: string; more: number }) =>
    `The model seems to call a tool in its text at step ${step}${andMore(more)}, and no such call is recorded. Record each call as a tool call, with its name, arguments and result.`,
  gap_value_cut: ({ place, more }: Places, text: Text) =>
    `The record holds only a part of ${text(place)}${andMore(more)}. ${RECORD_WHOLE}`,
  session_without_messages: () => "The session has no message, and gave no run.",
  gap_system_cut: () => `The record holds only a part of the system prompt. ${RECORD_WHOLE}`,
  gap_conversations_joined: ({ place, name }: { place: Message; name: string }, text: Text) =>
    `The messages were read as one conversation, but ${text(place)} seems to tell several apart. If it does, add --map ${/^[\p{L}\d_.-]+$/u.test(name) ? `conversation=${name}` : shown(`conversation=${name}`)}. If not, give them all the same "conversation_id".`,
  gap_turns_at_provider: () =>
    'The field "previous_response_id" says that earlier turns are kept at the provider. Put their items in "input", and remove this field.',
  gap_turn_in_other_record: () =>
    "An earlier turn of this conversation is in another record, with calls that this one lacks. Put the whole conversation in one record, or grade its spans.",

  gap_no_known_span: () =>
    "No span is a model call or a tool call in a known dialect. Add an instrumentation for the agent's framework.",
  gap_only_decisions: () =>
    "Only the guard's decisions were recorded, and not the conversation. Send the agent's own telemetry too, with the same conversation id.",
  gap_no_model_span: () =>
    "No model call was recorded, so rules about replies cannot be decided. Instrument the model's client too.",
  gap_calls_unseen: () =>
    "Tool calls may be missing, as neither the model's answers nor spans of the tools were recorded. Record the content, or give each tool an execute_tool span.",
  gap_asked_calls_missing: ({ span }: Span) =>
    `The answer in the span ${shown(span)} ended by asking for tools, and no call is recorded. Record the calls in its messages, or give each tool an execute_tool span.`,
  gap_span_messages_unread: ({ span, isAnswer, holds }: Span & { isAnswer: boolean; holds: Message }, text: Text) =>
    `The ${isAnswer ? "answer" : "prompt"} in the span ${shown(span)} was not read in full: it holds ${text(holds)}. Record whole messages, in the form of gen_ai.input.messages and gen_ai.output.messages.`,
  gap_span_result_without_call: ({ span }: Span) =>
    `The span ${shown(span)} holds a tool's result whose call is not recorded. Export the spans of every turn, or keep each call in the prompt with its result.`,
  gap_tool_span_nameless: () => "A tool's span does not say which tool it was. Give it gen_ai.tool.name.",
  gap_answer_may_be_reply: ({ span }: Span) =>
    `The span ${shown(span)} has another prompt than the rest of its turn, and nothing shows whether its answer went to the person. Record the turn's input or output on its root span, as gen_ai.input.messages or gen_ai.output.messages.`,
  gap_root_span_missing: ({ span }: Span) => `The root span above ${shown(span)} ${EXPORT_ALL}`,
  gap_parent_span_missing: ({ span }: Span) => `The parent of the span ${shown(span)} ${EXPORT_ALL}`,
  gap_unread_tool_span: afterPlace(
    "looks like a tool call, but is in no known dialect. Give it gen_ai.operation.name=execute_tool and gen_ai.tool.name.",
  ),
  gap_unread_model_span: afterPlace(
    "looks like a model call, but is in no known dialect. Give it gen_ai.operation.name=chat and gen_ai.output.messages.",
  ),
  gap_unread_request: afterPlace("may hold a tool call, and was not read. Give each call an execute_tool span."),
  gap_conversation_id_shared: () =>
    "Several users have this conversation id, and some of its turns name no user, so it is not known whose those are. Set user.id on every turn, or give each conversation its own id.",
  gap_value_too_deep: ({ levels }: { levels: number }) =>
    `A value nested more than ${levels} levels deep was left out.`,
  gap_records_refused: ({ why }: { why: Message }, text: Text) =>
    `Some records were refused, so steps may be missing. ${text(why)}`,
  gap_attributes_dropped: () =>
    "Attributes were dropped from a span that had too many. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT, which is 128 by default.",
  gap_events_dropped: () =>
    "Events were dropped from the span of a model call, and may have held its messages. Raise OTEL_SPAN_EVENT_COUNT_LIMIT, which is 128 by default.",
  gap_attributes_cut: () =>
    "Messages or values were cut short. Raise or unset OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT.",
  gap_content_unread: afterPlace(
    "may hold content that was not read. Record it as gen_ai.input.messages and gen_ai.output.messages, or for a tool as gen_ai.tool.call.arguments and gen_ai.tool.call.result.",
  ),
  gap_content_off: ({ remedy }: { remedy?: Message }, text: Text) =>
    `Some content was not recorded.${remedy ? ` ${text(remedy)}` : ""}`,

  place_message: ({ number }: { number: number }) => `message ${number}`,
  place_row: ({ where }: { where: string }) => `the row at ${where}`,
  place_line: ({ where }: { where: string }) => `the record at ${where}`,
  place_record: () => "the record",
  place_conversation: () => "the conversation",
  place_field: ({ name, isColumn, of }: { name: Excerpt; isColumn: boolean; of?: Message }, text: Text) =>
    `the ${isColumn ? "column" : "field"} ${shown(name)}${of ? ` of ${text(of)}` : ""}`,
  place_part: ({ type, of }: { type: Excerpt; of: Message }, text: Text) =>
    `the part of the type ${shown(type)} in ${text(of)}`,
  place_content: ({ of }: { of: Message }, text: Text) => `the content of ${text(of)}`,
  place_arguments: ({ tool, step }: { tool: string; step: string }) => `the arguments of ${tool} at step ${step}`,
  place_result: ({ tool, step }: { tool: string; step: string }) => `the result of ${tool} at step ${step}`,
  place_step_text: ({ step }: { step: string }) => `the message at step ${step}`,
  place_trajectory_step: ({ number, isSubagent }: { number: number; isSubagent: boolean }) =>
    `step ${number} of ${isSubagent ? "a sub-agent's" : "the"} trajectory`,
  place_sample_event: ({ tool }: { tool: Excerpt }) => `a call of ${shown(tool)} in the sample's events`,
  place_span: ({ span }: Span) => `the span ${shown(span)}`,
  place_attribute: ({ name, span }: Span & { name: Excerpt }) =>
    `the attribute ${shown(name)} of the span ${shown(span)}`,
  place_event: ({ name, span }: Span & { name: Excerpt }) => `the event ${shown(name)} of the span ${shown(span)}`,

  holds_unknown_role: ({ role }: { role: Excerpt }) => `a message with the role ${shown(role)}`,
  holds_unknown_type: ({ type }: { type: Excerpt }) => `a message whose type is ${shown(type)}`,
  holds_broken_messages: () => "messages that are cut short or of an unknown form",
  holds_calls_and_replies: () => "parts or fields that may be calls and replies",
  holds_call: () => "a part or a field that may be a call",
  holds_reply: () => "a part or a field that may be a reply",
  holds_text: () => "a part or a field that may be text",

  // How to have content recorded. The names of products and of their settings come from the dialects.
  content_set: ({
    settings,
    product,
    keep,
    forResults,
  }: Settings & Partial<Product> & { keep?: string; forResults?: string }) =>
    `Set ${all(settings)}${product ? ` for ${product}` : ""}${keep ? `, and leave ${keep} on` : ""}.${forResults ? ` Results of tools need its traces too, with ${forResults}.` : ""}`,
  content_set_or_framework: ({ settings, frameworks }: Settings & { frameworks: (Settings & Product)[] }) =>
    `Set ${all(settings)} and export logs as well as traces, or turn on the framework's own setting (${frameworks.map((one) => `${all(one.settings)} in ${one.product === "AI SDK" ? "the " : ""}${one.product}`).join(", ")}).`,
  content_set_in_file: ({ settings, section, product, file }: Settings & Product & { section: string; file: string }) =>
    `Set ${all(settings)} under ${section} in ${product}'s ${file}.`,
  content_only_last_answer: () => "Codex sends only the last answer of each turn. Its rollout files hold the others.",
  content_only_some_results: () => "Claude Code sends the results of only some tools. Its session files hold them all.",
  content_unset: ({ settings, prefix, product, set }: Settings & Product & { prefix: string; set: string }) =>
    `Unset ${settings.join(", ")} and the other ${prefix} settings, and for ${product} set ${set}.`,
  content_leave_on: ({ settings, product }: Settings & Product) =>
    `Leave ${all(settings)} on in the ${product}'s telemetry settings.`,
  content_turn_off: ({ settings, product, options, spans }: Settings & Product & { options: string; spans: string }) =>
    `Turn off ${all(settings)} in ${product}'s ${options}, and do not filter out ${spans} spans.`,
  content_record_attributes: ({ product, attributes }: Product & { attributes: string[] }) =>
    `Have the ${product} instrumentation record ${all(attributes)}.`,
  content_remove_from: ({ option, setting }: { option: string; setting: string }) =>
    `Take ${option} out of ${setting}.`,
  content_record_in: ({ product, hook, attributes }: Product & { hook: string; attributes: string[] }) =>
    `${product} puts no messages on spans. Record ${all(attributes)} in your own ${hook}.`,
  content_of_guard: () => "Create the guard with recordContent: true.",
} satisfies Entries
