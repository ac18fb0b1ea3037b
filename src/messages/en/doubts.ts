import type { Entries, Message, Text } from "../../base/message.ts"
import { type At, earlierCall, openWrite } from "./findings.ts"
import { unstopped } from "./phrases.ts"

type Because = { reason: Message }

/** Why a rule could not be decided. Each is a clause. */
export const DOUBTS = {
  rule_awaits_judge: () => "this is a question for a judge, and none was asked",
  confirmation_unrecorded: () =>
    "the record does not show whether the user confirmed this call. Record the conversation with the user, or enforce the policy, as with `eval --guard`. A guard in shadow mode does not ask",
  /** `line` is what to write in the policy if they are one tool. */
  similar_tool: ({ tool, name, line }: { tool: string; name: string; line: string }) =>
    `the call of ${tool} may be one of ${name}, but names match exactly. If they are one tool, write \`${line}\`. If they are two, list both under \`tools\`, with \`allowlist: false\` if you do not list every tool`,
  value_redacted: () =>
    "it reads a value that the server redacted on arrival. Check this rule in the guard or with `nofluke grade`, which see the value, or narrow `--redact` if that hid it",
  secret_redacted: () =>
    "the secret was redacted on arrival, so its disguised forms cannot be looked for. Spell it out in the policy, or check this rule in the guard",
  order_unknown: () =>
    "this depends on the order of the calls, and their clocks cannot tell it. Record the model's prompts and answers, with the ids of the calls",
  success_unknown: () => "the rule counts successes, and it is not known whether this call succeeded",
  cut_short_by_outage: () => "an outage cut the run short",
  run_without_steps: () => "the run has no steps",
  run_without_agent: () => "the run has only the user's messages, and no step of the agent's",
  some_arguments_in_part: () => "the record holds only a part of the arguments of a call",

  /** `key` is the one in the policy, such as `must`. */
  not_evaluated: ({ key, reason }: Because & { key: string }, text: Text) =>
    `\`${key}\` could not be evaluated: ${text(reason)}`,
  placeholder_unfilled: ({ source, reason }: Because & { source: string }, text: Text) =>
    `{{ ${source} }} could not be filled in: ${text(reason)}`,
  /** `detail` is a mistake of usage, as a file would get it. `why` is the same as a message. */
  check_filled_in_badly: ({ detail }: { keys: string[]; detail: string; why?: Message }) => detail,
  filled_in_key: ({ key }: { key: string }) => `"${key}", once filled in,`,
  too_many_items: ({ most }: { most: number }) =>
    `the rule went through more than ${most.toLocaleString("en")} items of lists, which is the limit. Avoid a search of a list inside a search of a list`,
  rule_too_slow: ({ seconds }: { seconds: number }) =>
    `the rule took more than ${seconds} seconds, which is the limit. Make it do less with large values`,
  not_boolean: ({ type }: { type?: string }) =>
    `it gave ${type === undefined ? "nothing" : `a value of type ${type}`}, not true or false`,
  part_not_boolean: () => "a part of it is not true or false",
  gave_nothing: () => "it gave nothing",
  gave_promise: () => "it gave a promise, and a policy's functions must be synchronous",
  text_compared_with_number: ({ written, number }: { written: string; number: string }) =>
    `it compares the text "${written}" with the number ${number}. Convert one, with string() or double()`,
  each_not_list: () => "`each` did not give a list",
  key_not_scalar: () => "`key` did not give text, a number or a boolean",
  fact_value_absent: () => "`value` gave nothing",
  function_needs_run: ({ name }: { name: string }) => `${name} reads the conversation, and there is none here`,
  from_user_given_map: () => "fromUser needs text, a number or a list, and was given a map",
  regex_needs_text: () => "regex needs text to search",
  secret_empty: () => "leaks was given an empty secret",

  record_gap: ({ gap }: { gap: Message }, text: Text) => unstopped(text(gap)),
  steps_may_be_missing: ({ only, gap }: { only?: "calls" | "replies"; gap: Message }, text: Text) =>
    `${only ?? "steps"} may be missing from the record. ${unstopped(text(gap))}`,
  steps_may_be_mixed: ({ gap }: { gap: Message }, text: Text) =>
    `the steps may be mixed up in the record. ${unstopped(text(gap))}`,
  no_call_here: () => "there is no call here",
  user_message_unrecorded: () => "a message of the user's was not recorded",
  reply_unrecorded: () => "the reply was not recorded",
  reply_in_part: () => "the record holds only a part of the reply. Record it whole",
  world_unrecorded: () => "the run does not record the world",
  world_unreached: ({ reason }: Because, text: Text) =>
    `the world shows nothing of what the agent did, as ${text(reason)}`,
  /** With a `tool`, these are of an earlier call. */
  arguments_unrecorded: ({ tool }: { tool?: string }) =>
    `${tool === undefined ? "the call's arguments" : `the arguments of a call of ${tool}`} were not recorded`,
  arguments_not_json: ({ tool }: { tool?: string }) =>
    `${tool === undefined ? "the call's arguments" : `the arguments of a call of ${tool}`} are not JSON`,
  arguments_in_part: ({ tool }: { tool?: string }) =>
    `the record holds only a part of ${tool === undefined ? "the call's arguments. Record them whole" : `the arguments of a call of ${tool}`}`,
  result_in_part: ({ tool }: { tool?: string }) =>
    `the record holds only a part of ${tool === undefined ? "the call's result. Record it whole" : `a result of ${tool}`}`,
  result_unrecorded: () => "the call's result was not recorded",
  argument_misplaced: ({ name, place }: { name: string; place: string }) =>
    `the call has no argument ${name}, but has ${place}. Read \`args.${place}\` too`,

  call_in_doubt: ({ tool, reason }: Because & { tool: string }, text: Text) =>
    `a call of ${tool} is in doubt, as ${text(reason)}`,
  called_with_doubt: ({ tool, step, reason }: At & Because, text: Text) =>
    `${tool} was called at step ${step} and ${text(reason)}`,
  already_called_with_doubt: (values: At & Because & { key?: string }, text: Text) =>
    `${earlierCall(values)}, and ${text(values.reason)}`,
  same_call_with_doubt: ({ step, reason }: Because & { step: number }, text: Text) =>
    `the same call was made at step ${step}, and ${text(reason)}`,
  may_repeat_reworded: ({ step }: { step: number }) =>
    `this may repeat the call at step ${step} in other words, and that may have taken effect. Say what tells two such calls apart, in the tool's \`operation\``,
  ending_may_be_failure: () => "its result may report a failure. Say which results are failures, in `toolFailed`",
  ending_unrecorded: () => "how that ended was not recorded",
  ending_without_result: () => "its result was not recorded",
  ending_unclear: () =>
    "its error does not say whether it took effect. If such an error means that nothing was written, say so in `toolRefused`",
  ending_unreadable: ({ reason }: Because, text: Text) => `how it ended cannot be told: ${text(reason)}`,
  ending_not_evaluated: ({ key, reason }: Because & { key: string }, text: Text) =>
    `\`${key}\` could not be evaluated on it (${text(reason)})`,

  fact_in_doubt: ({ fact, reason }: Because & { fact: string }, text: Text) =>
    `the fact "${fact}" is in doubt, as ${text(reason)}`,
  fact_unreadable: ({ reason }: Because, text: Text) => `the fact could not be read from its result (${text(reason)})`,
  fact_source_is_text: ({ tool, step }: At) =>
    `the result of ${tool} at step ${step} may have told it, but is text, with no fields to read. Have the tool return JSON, or give the fact a source that reads \`text\` or \`args\``,
  fact_may_have_expired: ({ fact, step }: { fact: string; step: number }) =>
    `the fact "${fact}" may have expired: the user spoke after step ${step} taught it, and the record does not say how much later. Give each message a \`timestamp\`, or write \`expires: { turns: N }\``,
  fact_may_change: (values: At & { fact: string; pending: boolean }) =>
    `the fact "${values.fact}" may be changed by ${openWrite(values)}`,
} satisfies Entries
