import type { Entries, Message, Text } from "../../base/message.ts"
import { BASE_MISTAKES, type Offered, offerText } from "../../base/mistake-texts.ts"

const oneOrMore = (what: string) => (): string => `must be ${what}, or a list of them.`

/** What is wrong in a policy, a suite or a goals file. Each but a hint goes on from the name of the place. */
export const MISTAKES = {
  ...BASE_MISTAKES,
  must_be_texts: oneOrMore("text"),
  must_be_patterns: oneOrMore("a pattern"),
  must_be_paths: oneOrMore("a path"),
  must_be_sources: oneOrMore("a source"),
  must_be_secrets: oneOrMore("a secret"),
  must_be_tools: oneOrMore("a tool's name"),
  mistake_bad_regexp: () => "is not a valid regular expression.",
  must_be_text: () => "must be text.",
  must_be_whole: () => "must be a whole number.",
  must_be_number: () => "must be a number.",
  must_be_map: () => "must be a map of keys and values.",
  mistake_pattern_matches_all: () => "matches any text, so it would check nothing.",
  mistake_is_bad_pattern: ({ words }: { words: string }) =>
    `is a bad pattern (${words}). Patterns are RE2: no look-around and no back-references.`,
  must_be_schema: () => "must be a JSON Schema.",
  mistake_no_key_given: ({ keys }: { keys: string }) => `checks nothing. Give it one of: ${keys}.`,
  must_be_expression: () =>
    "must be an expression. In YAML, one that starts with [ or { needs single quotes around it.",
  must_be_flag: () => "must be true or false.",
  must_be_tool_names: () => 'must be a tool\'s name, a list of names, or "*".',
  must_be_expiry: () => "must be a time such as 90s, 30m or 2h, or { turns: 10 }.",
  must_be_fact_source: () => "must be a source, with `from`, or a list of them.",
  must_be_citations: () => "must be true, or a map with `pattern`, `from` or `atLeast`.",
  must_be_short_time: () => "must be a time such as 500ms, 30s or 2m.",
  mistake_exact_without_args: () => "needs `args` beside it. For a call with no arguments, write args: {}.",
  must_be_call: () => "must be a tool's name, or a map with `tool`.",
  must_be_allowed_sources: () => "must be a list of sources, or a map with `sources`.",
  mistake_allows_every_source: () => "allows every source, so the check could not fail.",
  must_be_refusal: () => "must be true, or a map with `secrets` or `says`.",
  mistake_ignores_world: () => "covers the whole world, so the check could not fail.",
  mistake_star_in_path: () => "has a path with *, which works only in `ignore`. Name each place.",
  mistake_allowlist_without_tools: () => "needs `tools`, which lists what is allowed.",
  mistake_sources_differ: () => "differs from the first source: either every source of a fact has a `key`, or none.",
  mistake_tool_pattern: ({ name }: { name: string }) =>
    `has the pattern "${name}". Names match exactly: list each tool.`,
  mistake_names_in_one_text: ({ name }: { name: string }) => `has several names in one text. Write a list: [${name}].`,
  mistake_empty_path: () => "is an empty path.",
  mistake_rule_id_taken: () => "has the id of an earlier or a built-in rule. Rename it.",
  mistake_no_moment: () => "does not say when it is checked. Add `before: TOOL`, `at: reply` or `at: end`.",
  mistake_two_moments: () => "has both `before` and `at`. Split it into two rules.",
  mistake_reads_whole_run: ({ key }: { key: string }) =>
    `has a \`${key}\`, which reads the whole run. Remove its \`before\` or \`at\`.`,
  mistake_rule_checks_nothing: () => "checks nothing. Add `must` or `never`.",
  mistake_only_before: ({ key }: { key: string }) =>
    `has \`${key}\`, which is only for a rule with \`before\`. Remove it.`,
  must_be_window: () => "must be a time such as 30m, 24h or 7d.",
  mistake_no_time: () => "is no time at all, so no call would count.",
  mistake_count_not_whole: () => "counts calls, so it must be a whole number. For a total, add `sum`.",
  mistake_rubric_finds_steps: ({ name }: { name: string }) =>
    `uses "${name}", which finds its own steps. Remove its \`before\` or \`at\`.`,
  mistake_judge_not_enforced: () => "has `otherwise`, but a judge's rule is never enforced. Remove it.",
  must_be_claims: () =>
    "must be true, a tool, a list of tools, or for each tool the words that claim it, as { TOOL: [refunded, 退款] }.",
  mistake_claims_no_tool: () => "names no tool. Write true for every tool.",
  mistake_claim_words_needed: ({ name }: { name: string }) =>
    `cannot tell from its name what "${name}" does. Give the words that claim it, as { ${name}: [refunded, 退款] }.`,
  must_be_requirements: () => "must be text, or a list of texts.",
  must_be_rubric: () => "must be a question, the name of a shipped rubric, or a map with `question` or `use`.",
  mistake_no_rubric: (offer: Offered) => `is neither a question nor a shipped rubric.${offerText(offer)}`,
  mistake_asks_nothing: () => "asks nothing. Add `question`, or name a shipped rubric in `use`.",
  mistake_levels_of_shipped: () => "has `levels`, which a shipped rubric does not take. Write a `question`.",
  mistake_levels_not_scores: () =>
    "has `levels` that are not scores from 0 to 1. Describe 0, 1 and any level between, such as 0.5.",
  mistake_pass_at_without_levels: () => "has `passAt`, which is only for a rubric with `levels`.",
  mistake_intents_misplaced: () => "has `intents`, which only the shipped rubric `intent` takes.",
  mistake_only_for_plan: ({ key }: { key: string }) => `has \`${key}\`, which is only for \`use: plan\`.`,
  mistake_agreed_to_nothing: () =>
    "calls agreed with no values. Name what the user must agree to, as in agreed(args.id).",
  mistake_extract_groups: () =>
    "gives extract a pattern with several groups. Keep (…) around the part to take, and write the others as (?:…).",
  mistake_extract_group: () =>
    "gives extract a pattern with a group, so it would take only that part. Write (?:…) to take the whole match, or (?P<part>…) if you want the part.",
  mistake_word_edge: () =>
    "has \\b next to a character that is not ASCII, where it does not find the edge of a word. Remove that \\b.",
  mistake_empty_secret: () => "gives leaks an empty secret.",
  mistake_backspace: () =>
    'has a pattern in which CEL reads \\b as a backspace. Write a pattern that holds backslashes as r"…".',
  mistake_has_bad_pattern: ({ words }: { words: string }) =>
    `has a bad pattern (${words}). Patterns are RE2: no look-around and no back-references.`,
  mistake_sum_of_no_list: () =>
    'gives sum something that is no list of numbers. Write such as sum(calls.map(c, c.tool == "refund", c.args.amount)).',
  hint_wide_punctuation: () => "It holds full-width or curly punctuation; type the plain ASCII form.",
  hint_missing_field: () => "For a field that may be missing, write has(a.b) ? a.b : DEFAULT.",
  hint_loops: () => "Go through a list as list.exists(x, …), list.all(x, …) or list.map(x, …).",
  hint_slices: () => "CEL has no slices. Write list[-1] for the last item, or text.substring(start, end).",
  hint_logic: () => "CEL writes and, or and not as &&, || and !.",
  hint_comparing: () => "CEL compares with == and !=.",
  hint_backslashes: () => 'Write a pattern that holds backslashes as r"…".',
  hint_convert: () =>
    "The kinds of its values do not fit. Convert one with string() or double(), or take an item of a list.",
  hint_indexing: () => "A text has no fields or items, and each of user and said is a list of texts.",
  hint_has: () => 'Write has(a.b), or "b" in a.',
  hint_conditions: () => 'Only true and false are conditions: write such as size(list) > 0 or reply != "".',
  mistake_variable_elsewhere: ({ name, choices }: { name: string; choices: string }) =>
    `reads "${name}", which does not exist here. Choose from: ${choices}.`,
  mistake_unknown_variable: ({ name, ...offer }: Offered & { name: string }) =>
    `reads an unknown variable "${name}".${offerText(offer)}`,
  mistake_has_keyed_fact: ({ fact }: { fact: string }) =>
    `uses has(${fact}), which is always true, as the fact has a key. Write KEY in ${fact}, or size(${fact}) > 0.`,
  mistake_matches: () => "uses matches, which can take exponential time. Write regex(text, pattern).",
  mistake_unknown_function: ({ name, ...offer }: Offered & { name: string }) =>
    `calls an unknown function "${name}".${offerText(offer)}`,
  mistake_call_field: ({ field, ...offer }: Offered & { field: string }) =>
    `reads "${field}", which a call does not have.${offerText(offer)}`,
  mistake_call_status: ({ name, ...offer }: Offered & { name: string }) =>
    `names a status "${name}" that no call has.${offerText(offer)}`,
  hint_size: () => "Write size(list), or size(list.filter(x, …)) to count some.",
  hint_exists: () => "Write list.exists(x, …), or list.filter(x, …)[0] for the item.",
  hint_all: () => "Write list.all(x, …).",
  hint_contains: () => "Write text.contains(part), or value in list.",
  hint_lower: () => "Write text.lowerAscii().",
  hint_upper: () => "Write text.upperAscii().",
  hint_trim: () => "Write text.trim().",
  hint_first: () => "Write list[0] or list[-1].",
  hint_substring: () => "Write text.substring(start, end).",
  hint_string: () => "Write string(value).",
  hint_double: () => "Write double(value).",
  hint_keys: () => "all, exists, map and filter go through the keys of a map: m.map(key, m[key]) gives its values.",
  hint_default: () => "Write has(a.b) ? a.b : DEFAULT.",
  hint_extremes: () => "Write list.all(x, x <= LIMIT), or a < b ? a : b.",
  hint_abs: () => "Write x < 0 ? -x : x.",
  hint_rounding: () => "int(x) drops the fraction, and sum([a, b]) adds money exactly.",
  hint_sum: () => "sum(list) adds up a list.",
  hint_regex: () => "Write regex(text, pattern) or extract(text, pattern).",
  hint_clock: () => "An expression has no clock. Put the time in `context`.",
  hint_empty: () => "Write size(value) == 0.",
  mistake_as_method: ({ name, source, rest }: { name: string; source: string; rest: string }) =>
    `calls ${name} as a method. Write ${name}(${source}${rest}).`,
  mistake_at_of_bytes: ({ source }: { source: string }) =>
    `calls at, which is only for bytes. Write ${source}[-1] for the last item.`,
  mistake_only_for_bytes: ({ name, source }: { name: string; source: string }) =>
    `calls ${name}, which is only for bytes. Write bytes(${source}).${name}() for a text, or json(${source}) to make JSON.`,
  mistake_not_timestamp: ({ name, source }: { name: string; source: string }) =>
    `calls ${name} on data. Write timestamp(${source}).${name}().`,
  mistake_time_zone: () => `names a time zone that does not exist. Write one such as "Asia/Shanghai".`,
  mistake_text_method_on_list: ({ name, source }: { name: string; source: string }) =>
    `calls ${name} on ${source}, which is a list. Write ${source}.exists(m, m.${name}(…)), or ${source}[-1] for the last message.`,
  mistake_needs_text: ({ name, source }: { name: string; source: string }) =>
    `gives ${name} something other than text. Put it in quotes, or write VALUE in ${source} for a list.`,
  mistake_not_converted: ({ name }: { name: string }) =>
    `uses data as a ${name}. Convert it first, with timestamp(…) or duration(…).`,
  mistake_value_in_calls: () =>
    'looks for a value in calls, which holds whole calls. Write calls.exists(c, c.tool == "NAME").',
  mistake_in_text: ({ source }: { source: string }) => `uses in on a text. Write ${source}.contains(…).`,
  mistake_field_of_list: ({ field, source }: { field: string; source: string }) =>
    `reads "${field}" of a list. Take one item, as in ${source}[-1], or go through them with exists or all.`,
  mistake_field_of_json: () =>
    "reads a field of json(…), which makes text. To read JSON that is in a text, write bytes(text).json().",
  mistake_from_user_map: () => "gives fromUser a map. Name one value, as in fromUser(args.to).",
  mistake_goal_id_taken: () => "has the id of an earlier goal. Rename it.",
  mistake_unknown_goal: ({ name, ...offer }: Offered & { name: string }) =>
    `names an unknown goal "${name}".${offerText(offer)}`,
  mistake_goal_checks_nothing: () => "checks nothing. Add `check`.",
  mistake_check_and_judge: () => "has both `check` and `judge`. Split it into two goals.",
  mistake_veto_weight: () => "is a veto, which has no weight. Remove `weight`.",
  mistake_unknown_var: ({ name, ...offer }: Offered & { name: string }) =>
    `names the var "${name}", which the case lacks.${offerText(offer)}`,
  mistake_expected_empty: () => "is empty. Add `calls` or `output`.",
  mistake_not_in_args: ({ name }: { name: string }) => `names "${name}", which is not in \`args\`.`,
  mistake_suite_checks_nothing: () => "checks nothing. Add `goals` or a `policy`.",
  mistake_unknown_agent: ({ name, ...offer }: Offered & { name: string }) =>
    `names "${name}", which is no agent.${offerText(offer)}`,
  mistake_not_storable: ({ words }: { words: string }) => `cannot be stored: ${words}.`,
  mistake_no_agents: () => "is empty. Name an agent to run.",
  must_be_agent: () => "must be a function, or have `model`, `url` or `command`.",
  mistake_no_cases: () => "is empty. A suite with no cases shows nothing.",
  mistake_case_id_taken: () => "is also the id of an earlier case. Rename it.",
  mistake_only_suite_perturbations: () => "is only for the suite's perturbations.",
  mistake_case_without_goal: () => "has `inherit: false` and no goal, so it could never pass. Add `goals`.",
  mistake_applies_to_nothing: () => "is empty, so it applies to nothing.",
  mistake_unknown_case: ({ name, ...offer }: Offered & { name: string }) =>
    `names an unknown case "${name}".${offerText(offer)}`,
  mistake_perturbation_id_taken: () => "has the id of an earlier perturbation. Rename it.",
  mistake_user_lacks: ({ key }: { key: string }) => `needs \`${key}\`, here or in the suite's \`user\`.`,
  mistake_says_nothing: () => "says nothing to the agent. Add `input`, `turns` or `user`.",
  mistake_input_and_turns: () => "has both `input` and `turns`. Put the input first in `turns`.",
  mistake_answer_unfilled: ({ mark, tool }: { mark: string; tool: string }) =>
    `still has "${mark}" for ${tool}. Write what the real tool would return.`,
  mistake_answer_lacking: ({ tool }: { tool: string }) => `needs \`result\` or \`error\` for ${tool}.`,
  mistake_answer_twice: ({ tool }: { tool: string }) => `has both \`result\` and \`error\` for ${tool}.`,
  mistake_row_lacking: () => "needs `result` or `error`.",
  mistake_row_twice: () => "has both `result` and `error`.",
  mistake_tool_gives_nothing: () => "gives no answer. Add `run`, `result` or `results`.",
  mistake_canned_in_real_world: () =>
    "is a canned answer, which cannot read or change a real world. Give the tool a `run` function.",
  mistake_input_no_schema: ({ words }: { words: string }) => `cannot be given to a model as a JSON Schema: ${words}.`,
  mistake_perturbs_nothing: () => "changes nothing. Add set, rename, fault, age, nest, inject, changeMind or apply.",
  /** `words` are the parser's own. */
  mistake_not_cel: ({ words, at, hint }: { words: string; at?: number; hint?: Message }, text: Text) =>
    `is not valid CEL: ${words}${at === undefined ? "" : ` at character ${at}`}.${hint ? ` ${text(hint)}` : ""}`,
  mistake_gives_no_boolean: ({ type }: { type: string }) =>
    `must give true or false, but gives a value of type ${type}.`,
  mistake_gives_no_list: ({ type }: { type: string }) => `must give a list, but gives a value of type ${type}.`,
  mistake_always_fails: ({ reason }: { reason: Message }, text: Text) => `can never be evaluated: ${text(reason)}.`,
  mistake_reads_clock: ({ name }: { name: string }, text: Text) => `reads "${name}". ${text({ code: "hint_clock" })}`,
  mistake_unknown_fact: ({ name, ...offer }: Offered & { name: string }) =>
    `reads an unknown fact "${name}".${offerText(offer) || " Declare it under `facts`."}`,
  mistake_foreign_function: ({ name, advice }: { name: string; advice: Message }, text: Text) =>
    `calls an unknown function "${name}". ${text(advice)}`,
  mistake_schema_reference: ({ name }: { name: string }) => `refers to "${name}", which the schema does not hold.`,
  mistake_schema_refused: ({ words }: { words: string }) => words,
  mistake_moment_twice: ({ key }: { key: string }) =>
    `has \`${key}\`, which says when it is checked. Remove its \`before\` or \`at\`.`,
  mistake_several_kinds: ({ keys }: { keys: string[] }) =>
    `has both \`${keys.join("` and `")}\`. Split it into two rules.`,
  mistake_several_rubrics: ({ keys }: { keys: string[] }) => `has both \`${keys.join("` and `")}\`. Keep one.`,
  mistake_several_answers: ({ ways }: { ways: string[] }) => `has both ${ways.join(" and ")}. Keep one.`,
  mistake_goal_cycle: ({ goals }: { goals: string[] }) => `makes a cycle: ${goals.join(" needs ")}.`,
  mistake_rule_lacking: ({ rule, nearest }: { rule: string; nearest?: string }) =>
    `names the rule "${rule}", which the suite lacks, so the case could not fail.${offerText({ nearest, choices: [] }) || " Give the suite the `policy` that has it."}`,
  mistake_perturbs_no_tool: ({ tool, ...offer }: Offered & { tool: string }) =>
    `names "${tool}", which is not under \`tools\`.${offerText(offer) || " Only the suite's own tools can be perturbed."}`,
  mistake_hidden_secret: ({ mark }: { mark: string }) =>
    `holds ${mark}, which stands for a secret only in a rule that is not edited. Write a value in its place, or undo the edit.`,
  no_run_to_try: () => "There is no such run to try the policy on.",
} satisfies Entries
