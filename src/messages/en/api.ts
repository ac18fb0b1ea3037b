import { formatDuration } from "../../base/duration.ts"
import type { Entries, Message, Text } from "../../base/message.ts"

/** An error about usage, which exists only in English. */
const usage = ({ detail }: { detail: string }): string => detail

const ACCESS = {
  token_needed: () => "Send the server's token as `Authorization: Bearer TOKEN`.",
  token_only_ingests: () => "The ingest token can only send telemetry and scores.",
  token_only_reads: () => "This token can only read. Sign in with one whose scope is write.",
  forbidden: ({ reason }: { reason: Message }, text: Text) => `Forbidden: ${text(reason)}`,
  foreign_host: () => "the Host header is not one of this server's names. Add it with --allow-host.",
  foreign_origin: () => "a page of another origin is refused.",
}

const REQUESTS = {
  no_such_route: ({ method }: { method: string }) =>
    `There is no such route. ${method === "POST" ? "Telemetry goes to /v1/traces and /v1/logs. " : ""}/api/openapi.json lists them.`,
  invalid_query: usage,
  invalid_body: usage,
  repeated_parameter: ({ name }: { name: string }) => `The query gives "${name}" more than once.`,
  body_not_json: () => "The body is not JSON in UTF-8.",
  body_too_large: ({ mib }: { mib: number }) => `The body is over the limit of ${mib} MiB.`,
  tool_body_too_large: ({ mib }: { mib: number }) => `The body is over ${mib} MiB.`,
  invalid_cursor: ({ of }: { of: "page" | "slice" }) => `\`cursor\` is not the \`next\` of an earlier ${of}.`,
  request_withdrawn: () => "The request was withdrawn.",
  server_unavailable: () => "The server could not do this now; its log says why. Try again.",
}

const RESOURCES = {
  no_such_run: () => "There is no such run. A run is listed once it has settled.",
  no_such_evaluation: ({ evaluation }: { evaluation: string }) =>
    `The server's store has no evaluation "${evaluation}". Start the server with the --store that holds it.`,
  no_such_run_in_evaluation: ({ evaluation, run }: { evaluation: string; run: string }) =>
    `The evaluation ${evaluation} has no run "${run}".`,
  evaluation_unfinished: ({ evaluation, action }: { evaluation: string; action: "compare" | "preview" }) =>
    `The evaluation ${evaluation} is still running, or was interrupted, so it cannot be ${action === "compare" ? "compared" : "tried with another policy"}.`,
  deletion_needs_one_filter: () => 'Give either "conversation" or "user".',
  no_such_conversation: () =>
    "No trace of this conversation has arrived. Post the score later, or name a trace as `run`.",
  no_such_groups: ({ reason }: { reason: Message }, text: Text) => text(reason),
  invalid_period: ({ leastMs, mostMs }: { leastMs: number; mostMs: number }) =>
    `A period lasts from ${formatDuration(leastMs)} to ${formatDuration(mostMs)}. Change "span", or "from" and "to".`,
  invalid_label: ({ reason }: { reason: Message }, text: Text) => text(reason),
  case_file_unusable: usage,
  run_not_promotable: ({ reason }: { reason: Message }, text: Text) =>
    `No case can be made of this run: ${text(reason)}`,
  previews_busy: () => "Other policies are being tried. Send this again shortly.",
  preview_too_slow: ({ limitMs }: { limitMs: number }) =>
    `The policy took over ${formatDuration(limitMs)} for one run, and was stopped. Simplify its nested loops.`,
  preview_out_of_memory: ({ gib }: { gib: number }) =>
    `The policy took over ${gib} GiB of memory for one run, and was stopped. Simplify its nested loops.`,
}

const REMOTE_GUARD = {
  no_policy_to_enforce: () => "This server has no policy to enforce. Start it with --policy.",
  guard_body_too_large: ({ mib }: { mib: number }) => `The body is over the guard's limit of ${mib} MiB.`,
  guard_busy: () => "Too many requests wait for the guard. Send this again shortly.",
  no_such_session: () => "There is no such session. It was not begun, or has been deleted.",
  session_differs: ({ field }: { field: string }) =>
    `This session was begun with another "${field}". Leave that out to resume it.`,
  session_dropped: () =>
    "This conversation was idle for longest, and was dropped to free memory. Restore a saved copy, or call `guard.forget` to begin it again.",
  session_in_use: () => "A call of this conversation is still running, so a saved copy cannot take its place.",
  session_contended: () => "Other servers keep changing this session. Send this again shortly.",
  session_full: ({ steps, mib }: { steps: number; mib: number }) =>
    `The session is at its limit of ${steps} steps or ${mib} MiB. Begin another.`,
  request_id_reused: () => "This `requestId` was used for another request.",
  call_no_longer_allowed: ({ call }: { call: string }) =>
    `Do not run call ${call}: it was allowed, but has since gone on, ended or timed out.`,
  call_not_running: () => "This call does not wait for a result: it was not allowed, has ended, or was settled.",
  answer_not_awaited: usage,
  session_policy_stopped: ({ ranOutOf, seconds }: { ranOutOf: "time" | "memory"; seconds: number }) =>
    `The policy ${ranOutOf === "time" ? `was stopped after ${seconds}s` : "ran out of memory"}. The session is as it was.`,
}

/** OTLP's errors have no place for a code, so an exporter gets only the text of these. */
const OTLP = {
  export_wrong_type: ({ types }: { types: string[] }) => `Content-Type must be ${types.join(" or ")}.`,
  export_wrong_compression: () => "Content-Encoding, or gRPC's compression, must be gzip or absent.",
  export_unknown_method: ({ method }: { method: string }) =>
    `There is no gRPC method ${method}. Only OTLP's Export of traces, logs and metrics is served.`,
  export_not_one_message: () => "A gRPC export must hold exactly one whole message.",
  export_over_tls: () =>
    "A client began with TLS, which this port does not speak. Start its address with http://, or set OTEL_EXPORTER_OTLP_INSECURE=true.",
  export_not_gzip: ({ error }: { error: string }) => `The body is not gzip: ${error}.`,
  export_too_large: ({ mib }: { mib: number }) =>
    `The body is over the limit of ${mib} MiB, counted after inflating. Send smaller batches.`,
  export_too_large_for_trial: ({ mib }: { mib: number }) =>
    `The body is over ${mib} MiB, counted after inflating. Send smaller batches.`,
  export_too_complex: () => "The body holds more values than fit in memory. Send smaller batches.",
  export_must_wait: () => "More telemetry is waiting to be stored than the server holds. Send this again shortly.",
  export_from_web_page: () => "A web page may not send a trial's telemetry.",
}

const READINESS = {
  not_ready: ({ faults }: { faults: (Message & { detail?: string })[] }, text: Text) =>
    faults.flatMap((fault) => [text(fault), ...(fault.detail ? [fault.detail] : [])]).join(" "),
  store_unreadable: () => "The store cannot be read.",
  store_unwritable: () => "Telemetry is refused, as the store cannot be written.",
  storing_slow: ({ seconds }: { seconds: number }) => `Telemetry has waited over ${seconds} seconds to be stored.`,
  intake_full: () => "Telemetry is refused, as more waits to be stored than the server holds.",
  grading_stopped: () => "Grading has stopped.",
  grading_stuck: ({ seconds }: { seconds: number }) =>
    `Grading has stopped: the trace that is first in line has waited there over ${seconds} seconds.`,
  worker_takes_no_jobs: () => "It takes no jobs.",
}

/** Why the server refused a request. */
export const API = { ...ACCESS, ...REQUESTS, ...RESOURCES, ...REMOTE_GUARD, ...OTLP, ...READINESS } satisfies Entries
