import type { Entries, Message, Text } from "../../base/message.ts"
import { plural } from "../../base/wording.ts"
import { mapWord } from "../figures.ts"

/** As much of a value as a message shows: the start of a text, or what else it is. */
export type Excerpt =
  string | { missing: true } | { list: true } | { literal: string } | { keys: string[]; more: boolean }

export function shown(found: Excerpt): string {
  if (typeof found === "string") return JSON.stringify(found)
  if ("literal" in found) return found.literal
  if (!("keys" in found)) return "list" in found ? "a list" : "missing"
  return found.keys.length === 0
    ? "an empty object"
    : `an object with ${found.keys.join(", ")}${found.more ? ", …" : ""}`
}

type Found = { found: Excerpt }
type Field = { field: string }
type Why = { why: Message }
/** In the words of a parser or of the system. */
type Reason = { reason: string }
type Choices = { choices: string[]; nearest?: string }
type Formats = { formats: readonly string[] }

const ANSWERS = "Write yes, no, unclear, or a level from 0 to 1."

export const MORE_MEMORY = "Node's memory sets this limit; NODE_OPTIONS=--max-old-space-size=8192 raises it."

/** By the names that JavaScript gives them. */
const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "a map of keys and values",
}

const didYouMean = (nearest?: string): string => (nearest === undefined ? "" : ` Did you mean "${nearest}"?`)
const choose = (nearest: string | undefined, choices: readonly string[]): string =>
  didYouMean(nearest) || (choices.length === 0 ? "" : ` Choose from: ${choices.join(", ")}.`)

/** A value of `--map` that was tried on the file. */
type Advice = Partial<Formats> & { map?: string }

function advise({ formats, map }: Advice): string {
  if (map !== undefined) return ` It can be read with --map ${mapWord(map)} if those fields mean what they seem to.`
  return formats
    ? ` The formats are ${formats.join(", ")}. Choose one with --format, or name your own fields with --map OURS=THEIRS.`
    : ""
}

/** The file is one of a suite's cases. */
type InSuite = { inSuite?: boolean }

export const encodingSetting = (inSuite = false): string => (inSuite ? "`encoding` in the suite" : "--encoding")

/** A value in the words of `base/check-shape.ts`. */
function kindOf(found: Excerpt): string {
  if (typeof found !== "string" && "keys" in found) return "a map"
  return shown(found) === "null" ? "empty" : shown(found)
}

/** Why a file or a record could not be read, and warnings about those that could. */
export const RECORDS = {
  read_warning: ({ where, why }: Why & { where: string }, text: Text) => `${where}: ${text(why)}`,

  file_missing: () => "There is no such file or folder.",
  file_is_folder: () => "It is a folder, not a file.",
  file_forbidden: () => "You do not have permission to read it.",
  file_unreadable: ({ reason }: Reason) => `It cannot be read: ${reason}.`,
  file_empty: (advice: Advice) => `The file is empty.${advise(advice)}`,
  file_without_runs: (advice: Advice) => `The file holds no runs.${advise(advice)}`,
  file_of_no_format: ({ found, ...advice }: Found & Advice) =>
    `The file is not JSON, nor a table with the columns role and content, or question and answer: it starts with ${shown(found)}.${advise(advice)}`,
  file_needs_map: (advice: Advice) => `Its records are in no known format.${advise(advice)}`,
  file_unread: ({ count, where, why, ...advice }: Why & Advice & { count: number; where: string }, text: Text) =>
    `None of its ${count} records could be read. The first is at ${where}: ${text(why)}${advise(advice)}`,
  workbook_of_other_kind: () =>
    "Of workbooks, only .xlsx is read. Save this one as .xlsx, or its sheet as CSV (UTF-8).",
  workbook_locked: () => "The workbook has a password, or is an old .xls file. Save it as .xlsx with no password.",
  workbook_broken: ({ reason }: Reason) => `It is not a whole .xlsx workbook (${reason}). Open it and save it again.`,
  sheet_skipped: () => "Skipped this sheet, which has no columns role and content, or question and answer.",
  sheet_lacks_columns: ({ needed }: { needed: readonly string[] }) =>
    `Skipped this sheet, in which no row names ${needed.map((name) => `"${name}"`).join(" and ")}.`,
  workbook_skipped: ({ why }: Why, text: Text) => `Skipped. ${text(why)}`,
  workbook_saved_as_text: ({ file }: { file: string }) =>
    `It seems to be saved as ${file} too, and its runs would count twice. To read it, name it.`,
  file_is_compressed: () => "It is compressed. Unpack it first.",
  file_has_nul: ({ inSuite }: InSuite = {}) =>
    `It holds NUL characters. If it is text, name its encoding with ${encodingSetting(inSuite)} (such as utf-16le).`,
  file_in_other_encoding: ({
    line,
    orLater,
    encoding,
    inSuite,
  }: InSuite & { line: number; orLater: boolean; encoding: string }) =>
    `Line ${line}${orLater ? " or a later one" : ""} holds bytes that are not ${encoding} text, so the file was not read to its end. Save it as UTF-8, or name its encoding with ${encodingSetting(inSuite)} (such as gbk, utf-16le or windows-1252).`,
  gzip_broken: ({ reason }: Reason) => `It is not a whole gzip file: ${reason}.`,
  zip_entry_broken: ({ reason }: Reason) => `The entry cannot be unpacked: ${reason}.`,
  zip_entry_not_json: ({ entry, reason }: Reason & { entry: string }) => `${entry} is not valid JSON: ${reason}.`,
  folder_without_runs: ({ extensions }: { extensions: readonly string[] }) =>
    `The folder holds no file that ends in ${extensions.join(", ")}.`,
  files_skipped: ({ count, names, extensions }: { count: number; names: string[]; extensions: readonly string[] }) =>
    `Skipped ${plural(count, "file")} not ending in ${extensions.join(", ")}: ${names.join(", ")}${count > names.length ? ` and ${count - names.length} more` : ""}.`,
  file_skipped_beside_telemetry: ({ file }: { file: string }) =>
    `Skipped ${file}, which is neither telemetry nor a run.`,

  text_too_large: ({ megabytes, byMemory }: { megabytes: number; byMemory: boolean }) =>
    `One document, line or table may hold at most ${megabytes} MB. Split it, or save it as JSONL with a run on each line.${byMemory ? ` ${MORE_MEMORY}` : ""}`,
  too_many_cells: ({ most }: { most: number }) => `One table may hold at most ${most} cells. ${MORE_MEMORY}`,
  too_many_objects: ({ most }: { most: number }) =>
    `One document or line may hold at most ${most} of { and [. ${MORE_MEMORY}`,
  record_too_deep: ({ levels }: { levels: number }) => `The record is nested more than ${levels} levels deep.`,

  line_not_json: ({ reason }: Reason) => `The line is not valid JSON: ${reason}.`,
  document_not_json: ({ reason }: Reason) => `The document is not valid JSON: ${reason}.`,
  not_a_run: ({ found, format, ...advice }: Found & Advice & { format?: string }) =>
    `This is not a run in ${format === undefined ? "a known format" : `the format ${format}`}: it is ${shown(found)}.${advise(advice)}`,
  record_not_object: ({ found }: Found) => `The record must be an object, but it is ${shown(found)}.`,
  mapped_field_unused: ({ field, nearest }: Field & { nearest?: string }) =>
    `No record has "${field}".${didYouMean(nearest)}`,

  field_not_list: ({ field, found }: Field & Found) => `"${field}" must be a list, but it is ${shown(found)}.`,
  field_item_not_object: ({ field, item, found }: Field & Found & { item: number }) =>
    `"${field}" must hold objects, but item ${item} is ${shown(found)}.`,
  field_not_object: ({ field, found }: Field & Found) =>
    `"${field}" must be an object, but it is ${shown(found)}. If it means something else, name another field with --map ${field}=FIELD.`,
  id_too_long: ({ field }: Field) => `"${field}" is a number too long to keep its digits. Put it in quotes.`,
  id_not_text: ({ field, found }: Field & Found) => `"${field}" must be text or a number, but it is ${shown(found)}.`,
  time_unreadable: ({ found }: Found) => `The time ${shown(found)} cannot be read. Write it like 2025-03-31T14:05:00Z.`,
  time_ambiguous: ({ found }: Found) =>
    `In the time ${shown(found)} either the day or the month may come first. Write it like 2025-03-31 14:05.`,
  trial_number_unreadable: ({ found }: Found) =>
    `The trial is ${shown(found)}, but it must be a whole number such as 0 or 3.`,
  outcome_unreadable: ({ found }: Found) =>
    `The outcome is ${shown(found)}. Write true or false, pass or fail, or a score from 0 to 1.`,
  outcome_out_of_range: ({ found }: Found) =>
    `The outcome ${shown(found)} is not a score from 0 to 1. Rescale it, or write a percentage such as 70%.`,
  outcome_without_id: () => "There is an outcome here, but no id.",
  outcome_given_twice: ({ id, score, first, where }: { id: string; score: number; first: number; where: string }) =>
    `"${id}" has the outcome ${score} here, but ${first} at ${where}. Neither is used.`,
  outcomes_blank: () => "Every outcome in the file is blank.",
  outcome_score_unclear: ({ names }: { names: string[] }) =>
    `It is not clear which of the scores (${names.join(", ")}) is the outcome, so none is used. Choose one with --map outcome=scores.NAME.`,

  bad_message: ({ number, why }: Why & { number: number }, text: Text) => `Message ${number}: ${text(why)}`,
  message_not_object: ({ found }: Found) => `It must be an object, but it is ${shown(found)}.`,
  message_in_other_format: ({ format, chosen }: { format: string; chosen: string }) =>
    `It is in the format ${format}, not ${chosen}. Change --format, or leave it out.`,
  role_missing: () => "It has no role. If the role is in another field, name that with --map role=FIELD.",
  role_unknown: ({ found }: Found) => `Its role is ${shown(found)}. Use user, assistant, system or tool.`,
  role_cannot_call: ({ found, role }: Found & { role: string }) =>
    `It names the tool ${shown(found)}, but its role is ${role}.`,
  part_without_type: ({ found }: Found) => `A part of its content has no "type": it is ${shown(found)}.`,
  call_name_unreadable: ({ found }: Found) => `The name of a tool call is ${shown(found)}.`,
  call_status_unreadable: ({ found, statuses }: Found & { statuses: string[] }) =>
    `The status of its call is ${shown(found)}. Use ${statuses.join(", ")}.`,

  table_without_rows: () => "The table has a header, but no rows.",
  table_without_times: ({ why }: Why, text: Text) => `${text(why)} The file is read without its times.`,
  row_quote_unclosed: () => "A quote opens in this row and never closes, so the rest of the file cannot be read.",
  row_too_long: ({ cells, headers }: { cells: number; headers: number }) =>
    `The row has ${cells} cells, but the header has ${headers}. Put quotes around a cell that holds the separator.`,
  row_cell_full: ({ most }: { most: number }) =>
    `A cell has ${most} characters, which is all that a workbook keeps, so its text was probably cut. Export as CSV or JSONL.`,
  row_cell_error: ({ column, found }: Found & { column: string }) =>
    `The cell under "${column}" holds the error ${shown(found)}. Mend its formula, or clear it.`,
  row_formula_unsaved: ({ column, found }: Found & { column: string }) =>
    `The cell under "${column}" holds the formula ${shown(found)}, and no result. Open the workbook and save it again. If it is text, have the program that wrote it store it as text.`,
  row_says_nothing: () => "The row holds no message, question or answer. If it is a total or a note, remove it.",
  row_costs_conversation: ({ why, conversation }: Why & { conversation: string }, text: Text) =>
    `${text(why)} The conversation "${conversation}" is not graded.`,
  rows_continue: () => "Rows that name no conversation, such as this one, continue the conversation above them.",
  rows_sorted: () => "Rows that are out of order, as here, were sorted by their times.",
  rows_differ_in_outcome: () => "Where the rows of a conversation give different outcomes, as here, the lowest counts.",

  run_field_missing: ({ field }: Field) => `"${field}" is missing.`,
  run_field_empty: ({ field }: Field) => `"${field}" must not be empty.`,
  run_field_of_other_type: ({ field, type, found }: Field & Found & { type: string }) =>
    `"${field}" must be ${TYPES[type] ?? type}, but is ${kindOf(found)}.`,
  run_field_not_allowed: ({ field, found, choices, nearest }: Field & Found & Choices) =>
    `"${field}" cannot be ${kindOf(found)}.${choose(nearest, choices)}`,
  run_field_too_low: ({ field, least }: Field & { least: number }) => `"${field}" must be at least ${least}.`,
  run_field_too_high: ({ field, most }: Field & { most: number }) => `"${field}" must be at most ${most}.`,
  run_steps_share_id: () => '"steps" has two steps with one id.',

  label_unreadable: ({ found }: Found) => `The label is ${shown(found)}. ${ANSWERS}`,
  label_of_human_unreadable: ({ found }: Found) => `The human's label is ${shown(found)}. ${ANSWERS}`,
  label_of_judge_unreadable: ({ found }: Found) => `The judge's verdict is ${shown(found)}. ${ANSWERS}`,
  label_kind_unknown: ({ found }: Found) =>
    `The "kind" of labeller is ${shown(found)}. Write person or model, or rename the column.`,
  label_without_id: () => "There is a label here, but no id.",
  label_or_verdict_without_id: () => "There is a label or a verdict here, but no id.",
  label_without_author: () =>
    'Nothing says who made this label. Fill in a "by" column, or give --by NAME or --by-model NAME.',
  label_given_twice: ({ id }: { id: string }) =>
    `"${id}" has another label in an earlier row. If two people made them, name each in a "by" column.`,
  label_given_twice_by: ({ id, by, where }: { id: string; by: string; where: string }) =>
    `${by} gives "${id}" another label at ${where}.`,
  label_verdict_given_twice: ({ id }: { id: string }) =>
    `"${id}" has another verdict in an earlier row. Tell them apart with a "repeat", "judge_model" or "rubric_version" column.`,
  label_of_unknown_run: ({ id, evaluation }: { id: string; evaluation?: string }) =>
    `${evaluation === undefined ? "The store" : `The evaluation ${evaluation}`} holds no run "${id}". Grade the runs before you import their labels.`,
  label_not_a_level: ({ score, question, levels }: { score: number; question: string; levels?: number[] }) =>
    `The label is ${score}, but "${question}" takes ${levels?.join(", ") ?? "yes or no"}.`,
  label_without_question: ({ id, choices }: Choices & { id: string }) =>
    `Nothing says which question about "${id}" this answers. Add a "question" column, or give --question.${choices.length > 0 ? ` Its questions are: ${choices.join(", ")}.` : ""}`,
  label_of_unknown_question: ({ id, question, choices, nearest }: Choices & { id: string; question: string }) =>
    `No judge was asked "${question}" about "${id}".${choose(nearest, choices)}`,

  atif_source_unreadable: ({ found }: Found) => `Its source is ${shown(found)}. Use system, user or agent.`,
  langchain_not_message: ({ found }: Found) => `It is a LangChain ${shown(found)}, which is not a message.`,
  langfuse_only_ids: () =>
    "The trace lists only the ids of its observations. Fetch each trace by its id, or download it from its page.",

  inspect_zip_broken: ({ reason }: Reason) => `It is not a whole zip file, which an Inspect .eval log is: ${reason}`,
  inspect_without_header: () => "The zip is not an Inspect log: it has no header.json.",
  inspect_without_samples: () =>
    "The Inspect log holds no samples. The evaluation did not start, or ran with --no-log-samples.",
  inspect_unfinished: ({ status }: { status: string }) =>
    `The evaluation did not finish (${status}), so samples may be missing. Finish it with inspect eval-retry.`,
  inspect_sample_not_object: ({ found }: Found) => `A sample must be an object, but this is ${shown(found)}.`,
  inspect_scores_disagree: ({ names }: { names: string[] }) =>
    `Samples whose scores (${names.join(", ")}) disagree have no outcome. Choose one with --map outcome=scores.NAME.`,
  inspect_sample_raised: () => "The sample raised an error.",
  inspect_sample_stopped: () => "The operator stopped the sample.",
  inspect_sample_at_limit: ({ type, limit }: { type?: string; limit?: string }) =>
    `The sample reached its ${type} limit of ${limit}.`,

  tau2_simulation_not_object: ({ found }: Found) => `A simulation must be an object, but this is ${shown(found)}.`,
  tau2_max_steps: () => "The agent reached the limit of steps.",
  tau2_timeout: () => "The simulation ran out of time.",
  tau2_too_many_errors: () => "Too many of the agent's tool calls failed.",
  tau2_agent_error: () => "The agent raised an error or broke the protocol.",
  tau2_context_window_exceeded: () => "The conversation outgrew the model's context window.",
  tau2_user_error: () => "The simulated user raised an error or broke the protocol.",
  tau2_infrastructure_error: () => "The benchmark's infrastructure failed.",
  tau2_unexpected_error: () => "The benchmark met an unexpected error.",

  span_without_id: () => "The span has no id.",
  span_record_lost: () => "A line of the file could not be read, and may be a span of this trace. Mend or remove it.",
  gap_child_runs_missing: ({ name }: { name: Excerpt }) =>
    `The export lacks runs below ${shown(name)}, so calls may be missing, such as those of sub-agents. Export every run of the trace.`,
  trace_without_spans: () => "The trace holds no spans. Export it with its spans.",
  content_of_langsmith: () =>
    "Export the runs with their inputs and outputs (--full for the langsmith command), and unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS.",

  otlp_file_of_other_kind: () => "It is neither OTLP traces nor OTLP logs in protobuf.",
  otlp_file_cut: ({ request }: { request: number }) => `The file ends within request ${request}.`,
  otlp_metrics_skipped: () => "Metrics are not read.",
  otlp_logs_skipped: ({ count }: { count: number }) => `Skipped ${plural(count, "log record")} of no trace or session.`,
  otlp_traces_without_run: ({ count, names }: { count: number; names: string[] }) =>
    `${plural(count, "trace")} had no span and no event of an agent, and gave no run (${names.map(shown).join(", ")}${count > names.length ? ", …" : ""}).`,
  otlp_without_runs: () => "The telemetry holds no span, and no log event of an agent.",
  otlp_records_left_out: ({ count, reasons }: { count: number; reasons: Message[] }, text: Text) =>
    `Left out ${plural(count, "record")}. ${reasons.map((why) => text(why)).join(" ")}`,
} satisfies Entries
