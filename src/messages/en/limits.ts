import type { Entries, Message, Text } from "../../base/message.ts"

/** A `limit` as it was written. */
type Terms = { max: string; sum?: string; per?: string; within?: string }

function limitOf({ max, sum, per, within }: Terms): string {
  const what = sum ? `${max} for the total of \`${sum}\`` : `${max} ${max === "1" ? "call" : "calls"}`
  if (!per && !within) return `the limit of ${what} in one conversation`
  return `the limit of ${what}${within ? ` in ${within}` : ""}${per ? ` for each \`${per}\`` : ""}, across conversations`
}

/** Rules with a `limit`. */
export const LIMITS = {
  quota_exceeded: (values: Terms & { total?: string; orMore?: boolean; elsewhere?: string }) => {
    const { total, orMore, elsewhere } = values
    const others = elsewhere ? `, with ${elsewhere} from other runs` : ""
    const reached = total ? ` It makes ${orMore ? "at least " : ""}${total}${others}.` : ""
    return `this call goes over ${limitOf(values)}.${reached}`
  },
  quota_may_be_exceeded: (values: Terms & { reason: Message }, text: Text) =>
    `this call may go over ${limitOf(values)}: ${text(values.reason)}`,
  quota_untimed: ({ within }: { within: string }) =>
    `the record gives no time for this call, such as a \`timestamp\` on its message or its conversation, so it cannot be told which calls came in the ${within} before it`,
  quota_key_missing: ({ per }: { per: string }) => `\`${per}\` has no value`,
  quota_amount_unread: ({ sum }: { sum: string }) => `\`${sum}\` must be a number, and not below zero`,
  quota_call_unread: ({ step }: { step: number }) => `it cannot be told what the call at step ${step} used of it`,
  quota_call_untimed: ({ step }: { step: number }) => `the call at step ${step} has no time`,
  quota_call_in_doubt: ({ step, reason }: { step: number; reason: Message }, text: Text) =>
    `the call at step ${step} may count, as ${text(reason)}`,
  quota_other_run_unread: () => "another run may have used some of it, and its record does not show how much",
  quota_order_unknown: () => "the times on record do not show whether a call in another run came before it",
} satisfies Entries
