import type { Message } from "../base/message.ts"
import type { Code, Values } from "./message.ts"

/** By code, the values that are one of a few words of ours. Masking leaves them alone, and masks all others. */
export const CHOICES = {
  agent_field_not_for_functions: ["field"],
  agent_data_misshapen: ["of"],
  data_of_other_type: ["type"],
  case_call_never_ran: ["status"],
  injected_fault: ["when"],
  world_code_failed: ["part"],
  world_code_timed_out: ["part"],
  definition_warning: ["document", "section"],
  agreement_unclear: ["why"],
  call_matched: ["status"],
  already_called: ["status"],
  not_evaluated: ["key"],
  ending_not_evaluated: ["key"],
  sum_needs_list: ["kind"],
  sum_needs_numbers: ["kind"],
  no_such_field: ["kind"],
  part_of_other_kind: ["kind", "wanted"],
  parts_do_not_fit: ["kind"],
  text_not_convertible: ["to"],
  claim_false: ["status"],
  not_boolean: ["type"],
  steps_may_be_missing: ["only"],
  place_missing: ["of"],
  place_extra: ["of"],
  place_added: ["of"],
  place_removed: ["of"],
  place_differs: ["of", "types"],
  place_changed: ["of", "types"],
  limit_passed: ["measure"],
  limit_unrecorded: ["measure"],
  mode_of_sign: ["sign"],
  goal_needs: ["status"],
  goal_not_evaluated: ["key"],
  judge_reply_other_verdict: ["allowed"],
  risk_needs_outcome: ["risk"],
  rate_too_low: ["rate"],
  rate_too_low_by_environment: ["rate"],
  rate_rests_on_erring_judge: ["rate"],
  rate_needs_rule: ["rate"],
  rate_needs_scored_run: ["rate"],
  rate_needs_trials: ["rate"],
  rate_fell: ["rate"],
  field_unseen: ["of"],
  outcomes_replaced: ["status"],
  gate_options_not_applied: ["options"],
  judge_format_refused: ["refused"],
  evaluation_unfinished: ["action"],
  invalid_cursor: ["of"],
  session_policy_stopped: ["ranOutOf"],
  check_cannot_fail: ["kind"],
  check_never_applied: ["kind"],
  check_never_failed: ["kind"],
  untried_ungraded: ["kind"],
  group_figure: ["figure"],
  share_rose: ["signal"],
  share_over_limit: ["signal"],
  share_high_from_start: ["signal"],
  share_recovered: ["signal"],
  incident_ended: ["status"],
  incident_unknown: ["signal"],
} as const satisfies { [C in Code]?: readonly string[] }

/** The names, at any depth, of the values whose type is a union of words. */
type ChoiceNames<Value, Name = never> = Value extends string
  ? string extends Value
    ? never
    : Name
  : Value extends readonly (infer Item)[]
    ? ChoiceNames<Item, Name>
    : Value extends Message
      ? never
      : Value extends object
        ? { [Key in keyof Value]-?: ChoiceNames<Value[Key], Key> }[keyof Value]
        : never

type Listed<C> = C extends keyof typeof CHOICES ? (typeof CHOICES)[C][number] : never
type Unlisted = { [C in Code]: `${C}.${Exclude<ChoiceNames<Values<C>>, Listed<C>> & string}` }[Code]
type None<Some extends never> = Some

/** A type error here names a code and a value that must be added to `CHOICES`. */
export type EveryChoiceIsListed = None<Unlisted>
