import { formatDuration } from "../../base/duration.ts"
import type { Entries, Message, Sampled, Text } from "../../base/message.ts"
import { plural } from "../../base/wording.ts"
import { meantOrListed, type Offered, several } from "./phrases.ts"

type Failed = { error: Message }
type Limit = { timeoutMs: number }
type OfFile = { file: string }

const timeout = ({ timeoutMs }: Limit): string => `The timeout of ${formatDuration(timeoutMs)} came`
const REGRADE = "To grade the same runs again, use --regrade"

/** How a trial ended, what a perturbation or a recording did in it, and why it is run again. */
export const TRIALS = {
  agent_threw: ({ error }: Failed, text: Text) => `The agent threw an error: ${text(error)}`,
  agent_model_failed: ({ error }: Failed, text: Text) => `The agent's model failed: ${text(error)}`,
  agent_timed_out: ({ timeoutMs }: Limit) => `The agent did not finish within ${formatDuration(timeoutMs)}.`,
  agent_past_step_limit: ({ limit }: { limit: number }) => `The agent went past the limit of ${limit} steps.`,
  timeout_in_user_turn: (limit: Limit) => `${timeout(limit)} in the simulated user's turn.`,
  timeout_in_plan_check: (limit: Limit) => `${timeout(limit)} while the plan was being judged.`,
  timeout_while_model_failed: (values: Limit & { error: string }) =>
    `${timeout(values)} while the model was failing: ${values.error}`,
  timeout_in_shared_code: ({ timeoutMs }: Limit) =>
    `The trial overran ${formatDuration(timeoutMs)} while code that several trials share blocked the event loop. To tell whose time that is, run with --concurrency 1.`,
  python_ended: ({ signal, exitCode }: { signal: string | null; exitCode: number | null }) =>
    `The suite's Python process ${signal ? `was ended by ${signal}` : `ended with the exit code ${exitCode}`}, as after os._exit() or a crash in native code.`,
  plan_not_checked: ({ error }: Failed, text: Text) => `The plan could not be checked: ${text(error)}`,
  perturbation_not_applied: ({ error }: Failed, text: Text) => `The perturbation ${text(error)}`,
  world_not_recordable: ({ error }: Failed, text: Text) => `The world cannot be recorded: ${text(error)}.`,
  world_not_changed_by_row: ({ error }: Failed, text: Text) =>
    `A canned result could not change the world: ${text(error)}.`,
  result_not_recordable: ({ tool, error }: Failed & { tool: string }, text: Text) =>
    `The result of the tool "${tool}" cannot be recorded: ${text(error)}.`,
  path_not_list: ({ path }: { path: string }) => `${path} is not a list`,

  // These follow the name of a perturbation or a case.
  perturbation_threw: ({ error }: Failed, text: Text) => `failed: ${text(error)}`,
  perturbation_bad_confirm: ({ value }: { value: unknown }) =>
    `sets confirm to ${JSON.stringify(value)}. Write true, false or { agree, say, when, times }.`,
  perturbation_lacks_turn: ({ turn }: { turn: number }) =>
    `changes the user's mind after scripted turn ${turn}, and there is none.`,
  perturbation_bad_root: ({ path, roots }: { path: string; roots: readonly string[] }) =>
    `sets ${path}, which does not exist. A path starts with one of: ${roots.join(", ")}.`,
  perturbation_bad_path: (values: Offered & { path: string }) =>
    `sets ${values.path}, which does not exist.${meantOrListed(values).slice(0, 300)}`,
  perturbation_empty_id: () => "renames an empty id.",
  perturbation_id_twice: ({ id }: { id: string }) =>
    `uses "${id}" twice. An old id and its new one trade places, so name each once.`,
  perturbation_odd_id: ({ id }: { id: string }) => `cannot make up an id like "${id}". Write a map: { ${id}: NEW }.`,
  placeholder_without_var: (values: Offered & { placeholder: string }) =>
    `has no var for ${values.placeholder}.${meantOrListed(values)}`,

  simulated_user_failed: ({ error }: Failed, text: Text) => `The simulated user could not answer. ${text(error)}`,
  simulated_user_cut_off: () => "The simulated user's message was cut off at its token limit. Raise maxTokens.",
  simulated_user_silent: () => "The simulated user's model wrote nothing.",
  simulated_user_retried: ({ model, error }: { model: string; error: string }) =>
    `the simulated user's model "${model}" failed: ${error}`,

  // These follow the name of a call.
  injected_fault: ({ when }: { when: "before" | "after" }) => `was made to fail ${when} its effect`,
  injected_nesting: ({ under }: { under: string }) => `had its result nested under "${under}"`,

  // These say why the world shows nothing of what the agent did, and follow "as".
  unreached_own_tool: ({ tool }: { tool: string }) =>
    `the agent called its own tool "${tool}", which cannot change the suite's world (have it call the suite's tools, grade its calls with \`called\`, or give a tool that only reads \`effect: read\` in the policy)`,
  unreached_no_writing_tool: () =>
    "the suite has no tool that can change the world (give it one, or have the goal read `before`)",
  unreached_tools_unused: () =>
    "the agent never used the suite's tools (have it call them, or return `messages`: [] when it made no call)",
  unreached_write_played_back: () => "a recording or a stub answered the agent's write (grade its calls with `called`)",

  /** `stub` is JSON, which serves in YAML and in TypeScript. */
  call_diverged: ({ tool, stub }: { tool: string; stub: string }) =>
    `Diverged: nothing answers this call of ${tool}. Fill in and add under \`stubs\`: - ${stub}`,
  run_diverged: () => "The run diverged from its recording.",
  case_diverged: ({ name, error }: Failed & { name: string }, text: Text) => `Case "${name}": ${text(error)}`,
  more_divergences: ({ count }: { count: number }) =>
    `And ${plural(count, "more divergence")}. \`nofluke show RUN\` gives the stub for each.`,
  runs_with_assumed_calls: (runs: Sampled) =>
    several(
      runs,
      "run",
      "made a call that the record lacks, which was assumed to go as a similar one did, or to succeed",
    ),
  runs_with_own_tools: (runs: Sampled) =>
    several(runs, "run", "called tools of the agent's own, which no recording answers: those calls really ran"),

  trial_worker_died: () =>
    "Its worker died. It was not run again, since the suite does not name its agent in `noOutsideEffects`.",
  trial_killed_workers: ({ count }: { count: number }) => `${count} workers died while they ran it.`,
  trial_run_again: ({ run }: { run: string }) => `The trial ${run} was run again, since its worker died.`,
  trial_failed_on_worker: ({ worker, error }: Failed & { worker: string }, text: Text) =>
    `The worker ${worker} could not run it: ${text(error)}`,
  worker_code_unchecked: ({ agent }: { agent: string }) =>
    `The command of "${agent}" names no script, so nothing checked that the workers have the same code for it.`,

  // These say why `--resume` keeps no trial, and follow "as".
  resume_file_changed: ({ file }: OfFile) => `${file} has changed`,
  resume_file_new: ({ file }: OfFile) => `${file} is new`,
  resume_file_removed: ({ file }: OfFile) => `${file} was removed`,
  resume_folder_changed: ({ folder }: { folder: string }) => `the folder ${folder} has changed`,
  resume_too_many_files: ({ limit }: { limit: number }) =>
    `its project has over ${plural(limit, "file")}, too many to check`,
  resume_files_unrecorded: () => "it has no record of the project's files",
  resume_service_unseen: () => `nofluke cannot tell whether the service at its url has changed. ${REGRADE}`,
  resume_program_unseen: ({ program }: { program: string }) =>
    `nofluke cannot tell whether what ${program} runs has changed. ${REGRADE}`,
} satisfies Entries
