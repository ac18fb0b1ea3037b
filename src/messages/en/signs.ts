import type { Entries } from "../../base/message.ts"
import { quoted } from "./findings.ts"

/** Signs, and why a rule that forbids one may be undecided. */
export const SIGNS = {
  repeated_call: ({ call, step, nearly }: { call: string; step: number; nearly?: boolean }) =>
    `${call} ${nearly ? "nearly repeats" : "repeats"} the call at step ${step}, and got the same result.`,
  invented_id: ({ tool, field, id }: { tool: string; field: string; id: string }) =>
    `${tool} was given ${quoted(id)} as its ${field}, but no earlier message or result holds that id.`,
  call_as_text: ({ tool }: { tool?: string }) =>
    `The agent wrote ${tool ? `a call of ${tool}` : "a tool call"} into its reply, so the call was never run.`,
  cut_off: ({ tool }: { tool: string }) => `The run ends on the result of ${tool}, with no reply after it.`,
  refused_write: ({ call, error }: { call: string; error: string }) =>
    `The service refused ${call}${error ? ` with ${quoted(error)}` : ""}.`,
  sign_call_unread: ({ step }: { step: number }) =>
    `the call at step ${step} may repeat an earlier one, but their arguments, results or order are not fully recorded`,
  sign_result_unread: ({ step }: { step: number }) => `the record does not fully show what step ${step} returned`,
  sign_no_prompt: () => "neither a system prompt nor a message from the user is recorded, and either may hold the id",
  sign_no_model: () => "the run records no answer of the model, so it does not show whether the agent replied",
  sign_picture: () => "the agent was given an image or a file, which may hold the id",
} satisfies Entries
