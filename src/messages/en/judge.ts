import { formatDuration } from "../../base/duration.ts"
import type { Entries, Message, Text } from "../../base/message.ts"
import { plural } from "../../base/wording.ts"
import { unstopped } from "./phrases.ts"

type Reason = { reason: Message }
/** Which of a rubric's several questions it was. */
export type AskedPart = { part?: string; requirement?: string }

function label({ part, requirement }: AskedPart): string {
  const names = [part, requirement !== undefined && JSON.stringify(requirement)].filter(Boolean)
  return names.length > 0 ? `${names.join(" ")}: ` : ""
}

/** What a judge answered, and why it gave no answer. */
export const JUDGING = {
  judge_said_no: (one: AskedPart & Reason & { score?: number; steps: number[] }, text: Text) => {
    const { score, steps } = one
    const cited = steps.length > 0 ? ` (${steps.length > 1 ? "steps" : "step"} ${steps.join(", ")})` : ""
    return `${label(one)}The judge ${score ? `gave ${score}` : "said no"}${cited}: ${text(one.reason)}`
  },
  agreement_awaits_judge: () => "a judge could decide it: name one with --judge, or under `judge` in nofluke.yaml",
  judge_found_agreement: ({ reason }: Reason, text: Text) => `The judge found that the user agreed: ${text(reason)}`,
  judge_cited_no_user: ({ reason }: Reason, text: Text) =>
    `The judge said yes, but cited a tool's result or a document, and no message of the user's: ${text(reason)}`,
  judge_undecided: (one: AskedPart & Reason, text: Text) => label(one) + text(one.reason),
  judge_found_unclear: ({ reason }: Reason, text: Text) => `The judge found it unclear: ${text(reason)}`,
  judge_gave_no_reason: () => "It gave no reason.",
  judge_cited_unshown: ({ reason, steps }: Reason & { steps: number[] }, text: Text) =>
    `${text(reason)} (It cited steps that it was not shown: ${steps.join(", ")}.)`,
  stopped_at_plan: ({ id, reason }: Reason & { id: string }, text: Text) =>
    `The trial was stopped at its plan, which failed "${id}". ${text(reason)}`,

  judge_spared: () => "No judge was asked, as the verdict was known without it.",
  judge_not_asked: ({ reason }: Reason, text: Text) => `No judge was asked, as ${unstopped(text(reason))}.`,
  judge_lacks_text: ({ step }: { step: number }) => `the text of step ${step} was not recorded`,
  judge_lacks_tools: () => "neither a suite nor the policy lists the agent's `tools`",
  no_step_to_judge: () => "The run holds no step of the agent's to judge.",
  no_write_to_judge: () => "The agent called no tool that writes.",
  no_plan_to_judge: () => "The run records no plan. An agent gives one with `record.plan`.",
  no_decision_to_judge: () => "The run records no reply, reasoning or call.",

  judge_reply_declined: () => "The judge's reply was declined by the model or its provider.",
  judge_reply_too_long: ({ most }: { most: number }) => `The judge's reply is over ${plural(most, "character")} long.`,
  judge_reply_cut_off: () => "The judge's reply was cut off at its token limit. Raise the judge's maxTokens.",
  judge_reply_only_thinks: () => "The judge's reply never ends its thinking.",
  judge_reply_copied: () =>
    "The judge's reply holds only a verdict that may be copied from the run, which has one in its text.",
  judge_reply_empty: () => "The judge's reply is empty.",
  judge_reply_without_verdict: ({ reply }: { reply: string }) =>
    `The judge's reply has no verdict: ${JSON.stringify(reply)}`,
  judge_reply_verdicts_differ: () => "The judge's reply has several verdicts, which differ.",
  judge_reply_repeats_form: () => "The judge's reply only repeats the form that it was to fill in.",
  judge_reply_other_verdict: ({ given, allowed }: { given: string; allowed: string[] }) =>
    `The judge's reply has the verdict ${JSON.stringify(given)}, and not one of: ${allowed.join(", ")}.`,

  judge_view: ({ reason }: Reason & { name: Message }, text: Text) => `A judge's view: ${text(reason)}`,
  judge_reply_without_cause: ({ reply }: { reply: string }) =>
    `The judge's reply does not give a reason, a step and a failure mode: ${JSON.stringify(reply)}`,
  judge_reply_causes_differ: () => "The judge's reply has several answers, which differ.",
  judge_reply_cause_copied: () => "The judge's reply holds only an answer that is copied from the run.",
  judge_reply_no_such_step: ({ given, steps }: { given: string; steps: number }) =>
    `The judge's reply names step ${given}, and the run has ${plural(steps, "step")}.`,
  judge_reply_no_such_mode: ({ given }: { given: string }) =>
    `The judge's reply names the failure mode ${JSON.stringify(given)}, which does not exist.`,
  judge_reply_bad_mode_name: ({ most }: { most: number }) =>
    `The judge's reply gives a new failure mode no name, or one of over ${plural(most, "character")}.`,
  judge_left_unexplained: ({ count, run, reason }: Reason & { count: number; run: string }, text: Text) =>
    `The judge left ${plural(count, "failure")} unexplained${count > 1 ? ", such as" : ":"} ${run}. ${text(reason)}`,
  judge_explains_no_more: ({ count, most }: { count: number; most: number }) =>
    `The judge is asked about at most ${most} failures in one evaluation, which leaves ${count} more unexplained. Grade those apart.`,
  judging_cause_unexplained: ({ why, reason }: Reason & { why: Message }, text: Text) =>
    `${text(why)} The judge left its failure unexplained. ${text(reason)}`,

  judge_gave_no_answer: ({ reason }: Reason, text: Text) => `The judge gave no answer. ${text(reason)}`,
  judge_no_longer_asked: ({ failures, reason }: Reason & { failures: number }, text: Text) =>
    `It failed ${failures} questions in a row, and was asked no more. ${text(reason)}`,
  run_too_long_for_judge: ({ reason }: Reason, text: Text) =>
    `The run is too long for the judge: ${unstopped(text(reason))}.`,
  prompt_over_context: ({ size, most }: { size: number; most: number }) =>
    `it takes about ${size} tokens, and contextTokens is ${most}`,
  prompt_read_in_part: ({ read }: { read: number }) =>
    `the endpoint read only ${read} tokens of it. Raise the endpoint's context, or set contextTokens`,
  agent_judge_undecided: ({ first, reason }: Reason & { first: Message }, text: Text) =>
    `${text(first)} The agent judge did not settle it. ${text(reason)}`,
  agent_judge_gave_no_answer: ({ first, reason }: Reason & { first: Message }, text: Text) =>
    `${text(first)} The agent judge gave no answer. ${text(reason)}`,
  agent_judge_over_budget: ({ budget }: { budget: number }) =>
    `Its budget of ${budget} tokens ran out before it answered.`,
  agent_judge_out_of_calls: ({ calls, spent }: { calls: number; spent: number }) =>
    `Its budget ran out after ${calls} calls and ${spent} tokens, before it answered.`,
  agent_judge_read_in_part: ({ read }: { read: number }) =>
    `The endpoint read only ${read} tokens of what it was sent. Set contextTokens to that.`,
  agent_judge_read_nothing: () => "It answered without reading any of the run.",

  model_failed: (one: Reason & { model: string; origin: string; tries?: number; waitMs?: number }, text: Text) => {
    const tries = one.tries === undefined ? "" : ` ${plural(one.tries, "time")}`
    const wait = one.waitMs === undefined ? "" : `, and asks for a wait of ${formatDuration(one.waitMs)}`
    return `The model "${one.model}" at ${one.origin} failed${tries}${wait}: ${text(one.reason)}`
  },
  model_too_slow: ({ timeoutMs }: { timeoutMs: number }) => `no answer came within ${formatDuration(timeoutMs)}`,
  model_wants_key: ({ error }: { error: string }) => `${error} (no key was sent: name its variable in apiKeyEnv)`,
  judge_given_up: ({ model, failures }: { model: string; failures: number }) =>
    `The judge "${model}" failed ${failures} questions in a row, and is asked no more.`,
  judge_format_refused: ({ model, refused, jsonMode }: { model: string; refused: string[]; jsonMode: boolean }) =>
    `The judge "${model}" refuses ${refused.join(" and ")}, so ${jsonMode ? "JSON mode" : "plain text"} is used from now on.`,
  model_warning: ({ model, warning }: { model: string; warning: string }) => `model "${model}": ${warning}`,
  model_ignores_feature: ({ model, feature }: { model: string; feature: string }) =>
    `model "${model}": ${feature} is ignored`,
  model_refuses_max_tokens: ({ model }: { model: string }) =>
    `The model "${model}" refuses max_tokens, so max_completion_tokens is sent from now on.`,
  model_needs_reasoning_content: ({ model }: { model: string }) =>
    `The model "${model}" wants reasoning_content in each of its earlier messages, so an empty one is sent where it gave none.`,
  model_needs_responses_api: ({ model }: { model: string }) =>
    `The model "${model}" refuses this request on Chat Completions, so the Responses API is used from now on.`,
  model_broke_off: ({ ending }: { ending: string }) => `the provider broke off its answer (${ending})`,
  model_declined: ({ model, ending }: { model: string; ending: string }) =>
    `The model "${model}" or its provider declined to answer (${ending}).`,
  model_refused_in_words: ({ model }: { model: string }) =>
    `The model "${model}" refused a request. Its refusal is graded as its reply.`,
  judge_empty_under_schema: ({ model }: { model: string }) =>
    `The judge "${model}" gave an empty reply under json_schema, so it is asked again without the schema.`,
} satisfies Entries
