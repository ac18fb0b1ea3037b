import { isRecord, parseIfJson } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { piecesOf } from "../../telemetry/wire/decode.ts"
import { BadRecord } from "../../transcript/read-event.ts"
import { type Fields, fieldsOf, label, presentFields, recordsOf } from "../../transcript/values/pick.ts"
import { inHex, respellAsOtlp } from "./otlp-spellings.ts"
import {
  cellData,
  type ExportedSpan,
  frameRows,
  nanosOf,
  pythonSpan,
  type SpanExport,
  scoreEvent,
} from "./span-export.ts"

/** `Trace.to_json()` of versions 2 and 3, the `traces.json` among the artifacts, a row of `search_traces()`, or the REST API's trace. */
export const mlflow: SpanExport = {
  name: "mlflow",
  headers: [
    ["trace_id", "trace", "spans"],
    ["request_id", "trace", "spans"],
  ],
  recognises(record) {
    if ((record.spans ?? record.info ?? record.trace_info ?? record.trace ?? record.attributes) === undefined)
      return false
    const { info, spans } = traceIn(record)
    return Array.isArray(spans) ? isMlflows(spans[0]) || hasLocation(info) : hasLocation(info)
  },
  recordsIn: (document) => frameRows(document, "spans"),
  spansOf(record) {
    const { info, spans } = traceIn(record)
    const metadata = fieldsOf(cellData(info.trace_metadata ?? info.request_metadata))
    const tags = Object.entries({ ...metadata, ...fieldsOf(cellData(info.tags)) }).filter(
      ([key]) => !/^mlflow\./.test(key),
    )
    const ofTrace = presentFields({
      "session.id": metadata["mlflow.trace.session"],
      "user.id": metadata["mlflow.trace.user"],
      ...Object.fromEntries(tags.map(([key, value]) => [`mlflow.traceTag.${key}`, value])),
    })
    const exported = recordsOf(spans, "spans").map((saved): ExportedSpan => {
      const { span, trace } = Array.isArray(saved.attributes)
        ? restSpan(saved)
        : pythonSpan(saved, Object.fromEntries(Object.entries(fieldsOf(saved.attributes)).map(decoded)))
      const { attributes } = span
      if (span.parent === undefined) Object.assign(attributes, ofTrace)
      return { trace: label(info.trace_id ?? info.request_id ?? attributes["mlflow.traceRequestId"]) ?? trace, span }
    })
    addFeedback(
      info,
      exported.map(({ span }) => span),
    )
    return exported
  },
}

/** Feedback goes on the span that it names, or else on the root. */
function addFeedback({ assessments }: Fields, spans: readonly ExportedSpan["span"][]): void {
  for (const one of [cellData(assessments)].flat().filter(isRecord)) {
    if (!one.feedback || one.valid === false) continue
    const named = spans.find(({ id }) => one.span_id === inHex(id))
    const span = named ?? spans.find(({ parent }) => parent === undefined)
    const { value } = fieldsOf(one.feedback)
    const name = one.assessment_name ?? one.name
    // The outcome of one step is not the run's.
    const isOfStep = Boolean(one.span_id) && (!named || named.parent !== undefined)
    const shown = isOfStep && name === "outcome" ? `${named?.name ?? one.span_id}.outcome` : name
    if (span) span.events = [...(span.events ?? []), scoreEvent(shown, value, nanosOf(one.last_update_time))]
  }
}

const isMlflows = (span: unknown): boolean =>
  Object.keys(fieldsOf(fieldsOf(span).attributes)).some((key) => key.startsWith("mlflow.")) &&
  (fieldsOf(span).start_time ?? fieldsOf(span).start_time_unix_nano) !== undefined

const hasLocation = (info: Fields): boolean =>
  info.trace_location !== undefined || (info.request_id !== undefined && info.experiment_id !== undefined)

function traceIn(record: Fields): { info: Fields; spans: unknown } {
  const inner = fieldsOf(parseIfJson(record.trace))
  const trace = isRecord(inner.info ?? inner.trace_info) ? inner : record
  const spans = fieldsOf(trace.data).spans ?? cellData(trace.spans) ?? (isMlflows(record) ? [record] : undefined)
  const info = trace.info ?? trace.trace_info
  return { info: isRecord(info) ? info : isMlflows(record) ? {} : trace, spans }
}

const CONTENT = /^mlflow\.span(?:In|Out)puts$/

/** The REST API gives a span in protobuf's JSON, with its values as data. */
function restSpan(saved: Fields): ExportedSpan {
  const { pieces, rejected } = piecesOf("traces", respellAsOtlp([{ scope_spans: [{ spans: [saved] }] }]))
  const span = pieces[0]?.batches[0]?.spans[0]
  if (!span) throw new BadRecord(rejected[0] as Message)
  for (const [key, value] of Object.entries(span.attributes))
    if (CONTENT.test(key)) span.attributes[key] = JSON.stringify(value)
  return { trace: pieces[0]?.trace, span }
}

/** Every value is saved as JSON. Inputs and outputs stay so, as they are in OTLP. */
function decoded([key, value]: [string, unknown]): [string, unknown] {
  if (typeof value !== "string" || CONTENT.test(key)) return [key, value]
  return [key, value === "null" ? null : value.startsWith('"') ? parseIfJson(value) : value]
}
