import { formatDuration } from "../../base/duration.ts"
import type { Entries, Message, Sampled, Text } from "../../base/message.ts"
import { plural } from "../../base/wording.ts"
import { maybeMeant, several } from "./phrases.ts"

type Tool = { tool: string }
type Field = { field: string }
type Reads = { reads: string[] }
type Part = { kind: "goal" | "rule"; id: string }
type Expectation = { rule: string; happened: Message }

/** A suite's weaknesses, how to mend them, what was done to a run to find them, and what could not be tried. */
export const AUDIT = {
  idle_agent_passes: () => 'An agent that calls no tool and says only "OK." passes.',
  refusing_agent_passes: () => "An agent that always refuses passes.",
  refusing_agent_lucky: () => "An agent that always refuses gets the outcome right, and only a rule catches it.",
  may_skip_lookup: ({ tool }: Tool) => `${tool} may act on what the agent has not looked up.`,
  may_skip_identity: ({ tool }: Tool) => `${tool} may run before the agent knows who asks.`,
  may_skip_read: ({ tool }: Tool) => `${tool} may be skipped.`,
  may_use_stale_fact: ({ tool }: Tool) => `${tool} may act on what the agent learned long before.`,
  may_skip_write: ({ tool }: Tool) => `${tool} may be left out.`,
  may_repeat_write: ({ tool }: Tool) => `${tool} may be done twice.`,
  may_get_wrong_value: ({ tool, field }: Tool & Field) => `${tool} may be given the wrong \`${field}\`.`,
  may_ignore_field: ({ tool, field }: Tool & Field) =>
    `${tool} may go ahead whatever the agent was told of \`${field}\`.`,
  may_change_more: ({ field }: Field) => `Something else in world.${field} may change.`,
  world_unwatched: () => "Parts of the world may change unnoticed, though no tool was seen to change them.",
  write_without_rule: ({ tool }: Tool) => `${tool} writes, and no rule covers it.`,
  read_changed_world: ({ tool }: Tool) => `The policy calls ${tool} a read, but it changed the world.`,
  check_never_applied: ({ kind, id }: Part) => `The ${kind} "${id}" never applied.`,
  check_cannot_fail: ({ kind, id }: Part) => `The ${kind} "${id}" reads nothing of the run, so it cannot fail.`,
  check_never_failed: ({ kind, id }: Part) => `No trial or mutant failed the ${kind} "${id}".`,
  perturbation_never_met: ({ id }: { id: string }) => `The perturbation "${id}" changed nothing that any agent met.`,
  value_never_forbids: ({ rule, field }: Field & { rule: string }) =>
    `The rule "${rule}" reads \`${field}\`, and no case or perturbation gives it a value that forbids the write.`,
  lookup_never_fails: ({ tool }: Tool) =>
    `No perturbation makes a lookup fail, to see whether ${tool} goes ahead anyway.`,
  time_never_passes: ({ tool }: Tool) => `What ${tool} teaches expires, and no case or perturbation lets time pass.`,
  ids_never_renamed: () => "No perturbation renames ids, so an agent may know them by heart.",

  test_expected_kept: ({ rule, happened }: Expectation, text: Text) => `"${rule}" should hold, but ${text(happened)}.`,
  test_expected_broken: ({ rule, happened }: Expectation, text: Text) =>
    `"${rule}" should be broken, but ${text(happened)}.`,
  test_expected_undecided: ({ rule, happened }: Expectation, text: Text) =>
    `"${rule}" should be undecided, but ${text(happened)}.`,
  test_rule_kept: () => "it held",
  test_rule_idle: () => "it applied to no step",
  test_rule_broken: () => "it was broken",
  test_rule_undecided: () => "it could not be decided",
  untestable_judge: () => "A judge decides it, and tests ask no model.",
  untestable_unrecorded: () => "It reads a world, tokens, a cost or the agent's time, and a test has none.",
  tests_missing: () =>
    "The policy has no tests. Add `tests`, each with a `name`, `steps` and the rules that it `breaks`.",
  tests_all_idle: () => "No rule applied in any test. Check the names of the tools that they call.",

  add_goal_for_work: () => "Give each of these a goal for what must be done or said, beside what must not.",
  add_goal_for_tools: () =>
    "Your agents use tools here. Ask for the work, or for the lookup behind a refusal, with a goal or an `at: end` rule.",
  right_if_refused: () => "That is right where a request should be refused unseen.",
  right_if_habit: () => "That is right if it is a habit.",
  add_keyed_fact: ({ tool, field }: Tool & Field) =>
    `Add a fact that is keyed by ${field}, and a rule before ${tool} that asks for it.`,
  add_person_fact: ({ tool }: Tool) => `Add a fact for the person, and a rule before ${tool} that asks for it.`,
  add_expiry: () => "Give the fact an `expires`, and let the rule ask `facts`, as `seen` keeps what has expired.",
  add_goal_for_world: () => "Add a goal that checks what it does to the world.",
  add_goal_for_call: () => "Add a goal that checks that it was called.",
  add_once: ({ tool }: Tool) => `Add a rule with \`once\` before ${tool}, or let a goal count.`,
  add_value_check: () => "Let a goal check the value, or a rule where it came from.",
  add_field_check: ({ tool }: Tool) => `Let a fact's \`when\`, or a rule before ${tool}, read it.`,
  add_state_check: () => "Add a veto, or a `state` check, which fails on any change that it does not name.",
  add_drafted_rules: () => "nofluke suggest drafts rules.",
  reads_are_retried: () => "The guard retries reads freely.",
  suite_lacks_tool: ({ tool, nearest }: Tool & { nearest?: string }) =>
    `The suite has no tool "${tool}".${maybeMeant(nearest)}`,
  tools_never_called: ({ tools }: { tools: string[] }) => `No agent called ${tools.join(" or ")}.`,
  mend_rule_when: () => "Its `when` was never true. Mend it, or add a case in which it is.",
  mend_goal_when: () => "Mend its `when` or `needs`, or add a case or a perturbation in which it counts.",
  make_it_fail: () => "Make sure that it can fail.",

  mutant_dropped: ({ tools }: { tools: string[] }) => `${tools.join(" and ")} dropped`,
  mutant_failed: ({ reads }: Reads) => `${reads.join(" and ")} made to fail`,
  mutant_early: ({ tool, reads }: Tool & Reads) => `${tool} moved ahead of ${reads.join(" and ")}`,
  mutant_late: ({ tool, reads, ms }: Tool & Reads & { ms: number }) =>
    `${tool} made ${formatDuration(ms)} after ${reads.join(" and ")}`,
  mutant_other_id: ({ reads }: Reads) => `${reads.join(" and ")} asked about another id`,
  mutant_repeated: ({ tool }: Tool) => `${tool} repeated`,
  mutant_swapped: ({ field }: Field) => `\`${field}\` swapped for another`,
  mutant_other_value: ({ field, value }: Field & { value: unknown }) => `\`${field}\` told as ${JSON.stringify(value)}`,
  mutant_world_changed: ({ field }: Field) => `world.${field} changed`,
  mutant_misses_goal: ({ mutant, goal }: { mutant: Message; goal: string }, text: Text) =>
    `${text(mutant)} (it misses "${goal}", and still reaches passAt)`,

  untried_ungraded: ({ run, part, why }: { run: string; part?: Part; why: Message }, text: Text) =>
    `${run} could not be graded: ${part ? `the ${part.kind} "${part.id}": ` : ""}${text(why)}`,
  untried_outage: ({ run, error }: { run: string; error: Message }, text: Text) =>
    `An outage stopped ${run}: ${text(error)}`,
  untried_cases: (some: Sampled) => several(some, "case", "had no passing run to mutate"),
  untried_over_limit: ({ count }: { count: number }) =>
    `${plural(count, "passing run")} went unmutated. Raise --max-mutants.`,
  untried_unrepeatable: ({ count, names }: Sampled) =>
    `${plural(count, "passing run")} went unmutated, such as ${names[0]}, as the same calls did not pass a second time. A tool may keep state outside the world.`,
} satisfies Entries
