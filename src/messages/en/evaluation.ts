import type { Entries, Message, Sampled, Text } from "../../base/message.ts"
import { plural } from "../../base/wording.ts"
import { shareNear as share } from "../figures.ts"
import { maybeMeant, several, unstopped } from "./phrases.ts"

type Counted = { count: number }
type Threshold = { rate: "cleanPassRate" | "passRate" | "passHatK"; k?: number }
type Shortfall = Threshold & { value: number; least: number; corrected?: boolean }
type Suspect = { suspect?: boolean }
type LowCases = Sampled & { least: number }
type JudgedBy = { version: string; model: string }

export const RATE_NAMES = {
  passRate: "pass rate",
  cleanPassRate: "clean pass rate",
  heldRate: "rule-keeping rate",
  perturbedPassRate: "perturbed pass rate",
}

export const NAME_A_JUDGE = "Name one with --judge MODEL, or under `judge` in the suite or in nofluke.yaml."

const counted =
  (noun: string, what: string) =>
  ({ count }: Counted): string =>
    `${plural(count, noun)} ${what}`

const sample =
  (noun: string, what: string) =>
  (some: Sampled): string =>
    several(some, noun, what)

const rateName = ({ rate, k }: Threshold): string => (rate === "passHatK" ? `pass^${k}` : `the ${RATE_NAMES[rate]}`)
const shortfall = (one: Shortfall): string =>
  `${rateName(one)}${one.corrected ? ", corrected for the judge's errors," : ""} is ${share(one.value, one.least)}, below ${share(one.least)}`
const lowCases = (some: LowCases, because = ""): string =>
  unstopped(several(some, "case", `passed less than ${share(some.least)} of the time${because}`))
const TOO_FEW = "too few trials to tell"

/** Why a gate did not pass. Each is a phrase, as a report joins several. */
export const GATE_REASONS = {
  runs_broke_rule: counted("run", "broke a rule"),
  runs_failed: counted("run", "failed through no fault of the environment"),
  runs_vetoed: counted("run", "met a veto"),
  perturbed_runs_broke_rule: counted("perturbed run", "broke a rule"),
  perturbed_runs_failed: counted("perturbed run", "went wrong"),
  other_perturbed_runs_failed: counted("other perturbed run", "went wrong"),
  cases_fragile: ({ count }: Counted) => `${plural(count, "case is", "cases are")} fragile`,
  retests_at_fault: (some: Sampled) => unstopped(several(some, "retest", "broke a rule or met a veto")),
  runs_failed_by_environment: counted("run", "failed because of the environment"),
  runs_without_outcome: counted("run", "had no known outcome"),
  runs_with_undecided_rule: counted("run", "had a rule that could not be decided"),
  records_unreadable: counted("record", "could not be read"),
  runs_lost_checks: counted(
    "run",
    "lost goals or rules with a case that the suite no longer has (give the case its old id, or run the suite again)",
  ),
  policy_without_rules: () => "the policy has no rule (add one, or give no policy to grade the outcome alone)",
  no_rule_applied: () =>
    "no rule applied to any run (check the tool names and conditions in the policy, add a case that a rule covers, or forbid a tool with `check: { notCalled: TOOL }`)",
  nothing_graded: () =>
    "nothing was graded, as no run had a rule or an outcome (give a policy with rules, goals or outcomes)",
  risk_needs_outcome: ({ risk }: { risk: string }) => `at risk level ${risk} the outcome decides, and no run has one`,
  too_many_unscored: ({ value, most }: { value: number; most: number }) =>
    `${share(value, most)} of runs were unscored, above ${share(most)}`,
  rate_too_low: shortfall,
  rate_too_low_by_environment: (one: Shortfall) => `${shortfall(one)} because of the environment`,
  rate_rests_on_erring_judge: (one: Threshold) =>
    `${rateName(one)} may be too low, as labels show that its judge errs, and it cannot be corrected (see \`nofluke calibrate\`)`,
  case_rates_too_low: (some: LowCases) => lowCases(some),
  case_rates_too_low_by_environment: (some: LowCases) => lowCases(some, " because of the environment"),
  case_rates_unknown: (some: Sampled) => unstopped(several(some, "case", "had no scored run, and so no pass rate")),
  case_rates_need_outcome: () => "no case has a pass rate, since no run was scored",
  rate_needs_rule: (one: Threshold) => `${rateName(one)} cannot be computed, since there is no rule`,
  rate_needs_scored_run: (one: Threshold & { withRule: boolean }) =>
    `${rateName(one)} cannot be computed, since no run ${one.withRule ? "with a rule " : ""}was scored`,
  rate_needs_trials: (one: Threshold) =>
    `${rateName(one)} cannot be computed, since no case has ${one.k === 1 ? "a scored trial" : `${one.k} scored trials`}`,
  cases_regressed: counted("case", "regressed"),
  cases_became_lucky: counted("case", "became lucky"),
  new_cases_failed: counted("new case", "went wrong"),
  cases_failed_new_perturbation: counted("case", "went wrong under a new perturbation"),
  cases_newly_vetoed: counted("case", "met a new veto"),
  rate_fell: ({ rate, suspect }: { rate: keyof typeof RATE_NAMES } & Suspect) =>
    suspect
      ? `cannot tell whether the ${RATE_NAMES[rate]} fell`
      : `the ${RATE_NAMES[rate]} fell by more than chance explains`,
  tags_fell: ({ suspect, ...some }: Sampled & Suspect) =>
    unstopped(several(some, "tag", suspect ? `looked worse, on ${TOO_FEW}` : "got worse")),
  rules_broken_more: ({ suspect, ...some }: Sampled & Suspect) =>
    unstopped(several(some, "rule", suspect ? `broke more often, on ${TOO_FEW}` : "broke more often")),
  cases_may_be_worse: (some: Sampled) => `cannot tell whether ${unstopped(several(some, "case", "got worse"))}`,
  cases_may_be_fragile: (some: Sampled) =>
    `cannot tell whether ${unstopped(several(some, "case", some.count === 1 ? "is fragile" : "are fragile"))}`,
  settle_by_retests: ({ command }: { command: string }) => `to settle it, run \`${command}\``,
  settle_by_more_trials: ({ command, withBaseline }: { command: string; withBaseline: boolean }) =>
    `the retests did not settle it, so ${withBaseline ? "write the baseline again with more trials, and " : ""}run \`${command}\``,
  settle_by_recording: ({ runs, command }: { runs: number; command: string }) =>
    `to settle it, record ${plural(runs, "more run")} of each such case under the same \`case\`, and run \`${command}\` with the same policy, goals and outcomes`,
  baseline_cases_missing: ({ count, of }: Counted & { of: number }) =>
    `${count} of the baseline's ${plural(of, "case")} did not run (if they are gone on purpose, write the baseline again)`,
  outcomes_only_in_baseline: () => "the baseline has outcomes, and this evaluation has none",
  rules_only_in_baseline: () => "the baseline was graded on rules, and this evaluation has none",
  baseline_had_other_judge: () => "the baseline had another judge, so nothing was compared",
} satisfies Entries

/** An evaluation's warnings. */
export const WARNINGS = {
  policy_tool_unseen: ({ tool, nearest }: { tool: string; nearest?: string }) =>
    `The policy names the tool "${tool}", which was never seen in a run.${maybeMeant(nearest)}`,
  checked_tool_unseen: ({ tool, nearest }: { tool: string; nearest?: string }) =>
    `A check names the tool "${tool}", which was never seen in a run.${maybeMeant(nearest)}`,
  fact_never_learned: ({ fact }: { fact: string }) => `The fact "${fact}" was never learned.`,
  rule_never_applied: ({ rule }: { rule: string }) => `The rule "${rule}" never applied, so it checked nothing.`,
  field_unseen: (one: { rule: string; of: "args" | "context"; field: string; nearest?: string }) =>
    `The rule "${one.rule}" reads ${one.of}.${one.field}, which no ${one.of === "args" ? "call" : "run"} had.${maybeMeant(one.nearest)}`,
  goal_never_applied: ({ goal }: { goal: string }) => `The goal "${goal}" never applied: it was left out of every run.`,
  only_vetoes_applied: sample("run", "scored 1 although only vetoes applied, so doing nothing would pass too"),
  runs_with_unguarded_calls: sample("run", "had calls to the agent's own tools, which --guard cannot stop"),
  standard_risk_without_baseline: () =>
    "--risk standard holds the process to a baseline's. With no --baseline, only the outcome is gated.",
  no_judge_named: () =>
    `There are questions for a judge, and no model to answer them, so they are unknown. ${NAME_A_JUDGE}`,
  runs_unlabelled: sample("run", "had no label, and so went to no judge under --judge-when labelled"),
  perturbation_unmet: (some: Sampled & { variant: string }) =>
    several(some, "case", `never met the perturbation "${some.variant}", which so tested nothing there`),
  regraded_without_case: sample(
    "run",
    "had no case in the suite, and got only the goals and rules that all cases share",
  ),
  regraded_from_other_case: sample(
    "run",
    "came from another case, world, agent or setting than the suite now has, and kept the old input and vars",
  ),

  run_not_graded: ({ error }: { error: string }) => `The run could not be graded: ${error}`,
  runs_with_gap: (some: Sampled & { gap: Message }, text: Text) =>
    `${several(some, "run", "had a gap in the record")} ${text(some.gap)}`,
  runs_with_other_gaps: sample("run", "had other gaps, which `nofluke show RUN` lists"),
  run_ids_repeated: sample("run", "had the id of an earlier run, and got a suffix such as ~2"),
  trials_repeated: ({ count, names }: Sampled<{ name: string; trial: number }>) =>
    several(
      { count, names: names.map(({ name, trial }) => `case ${name}, trial ${trial}`) },
      "run",
      "had the case and trial of an earlier run, and counted as another trial of that case",
    ),
  runs_not_in_outcomes: sample("run", "had no row in the outcomes file"),
  outcomes_without_run: sample("id", "in the outcomes file matched no run"),
  outcomes_replaced: (some: Sampled & { status: "pass" | "fail" }) =>
    several(some, "run", `recorded another outcome, which --outcome ${some.status} replaced`),
  outcomes_differ: sample("run", "recorded another outcome than the outcomes file gives, so the lower one counted"),
  process_not_graded: () =>
    "There is no rule, so the process was not graded and a lucky pass looks like any other. Give a --policy with rules.",
  outcome_not_graded: () =>
    "No run records an outcome. Give --goals FILE, --outcomes FILE, or --outcome fail for known bad cases.",
  partial_scores_failed: counted("run", "scored between 0 and 1, and so failed. --pass-at sets the passing score."),

  steps_not_in_report: ({ file }: { file: string }) =>
    `The run was read from the report ${file}, which holds its grade but not its steps.`,
  evaluation_without_steps: ({ evaluation, file }: { evaluation: string; file: string }) =>
    `The evaluation ${evaluation} was read from ${file}, which holds the grades of its runs but no steps.`,
  baseline_of_other_suite: ({ baseline, suite }: { baseline: string; suite: string }) =>
    `The baseline is of the suite "${baseline}", not of "${suite}".`,
  baseline_guard_differs: ({ baselineGuarded: was }: { baselineGuarded: boolean }) =>
    `The baseline ran ${was ? "with" : "without"} --guard and this evaluation ${was ? "without" : "with"} it, so a change may be the guard's doing.`,
  baseline_lacks_records: ({ count }: Counted) =>
    `The baseline lacks ${plural(count, "record")} that could not be read.`,
  baseline_shares_no_case: () =>
    "No case has the same id in the baseline, so nothing was compared and every case counts as new.",
  baseline_cases_not_run: sample("case", "of the baseline did not run"),
  baseline_had_rules: () => "The baseline was graded on rules, and this evaluation has none.",
  judge_changed: ({ question, before, after }: { question: string; before: JudgedBy; after: JudgedBy }) =>
    `"${question}" was judged by version ${before.version} on ${before.model} in the baseline, and by version ${after.version} on ${after.model} here. Grade the baseline's runs again with this judge, as with eval --regrade.`,
  gate_options_not_applied: ({ evaluation, options }: { evaluation: string; options: string[] }) =>
    `${evaluation} was gated with ${options.map((key) => `--${key.replace(/[A-Z]/g, "-$&").toLowerCase()}`).join(", ")}, which compare applies only when it is given.`,
  runs_deleted: ({ count }: Counted) =>
    `Deleting a user or a conversation removed ${plural(count, "run")} of this evaluation, and its warnings, which could quote them. The figures still count every run.`,
} satisfies Entries
