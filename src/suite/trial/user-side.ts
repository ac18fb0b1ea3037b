import { compiledPattern } from "../../policy/functions/regex.ts"
import type { Setup } from "./set-up.ts"
import type { Trial } from "./trial.ts"

export type UserTurn = Setup["turns"][number] & { confirms?: boolean }

const ASKS_TO_CONFIRM =
  /\bconfirm\b|\b(?:shall|should|may|can) i\b(?! (?:help|assist))[^.!?]*\?|\b(?:are you sure|go ahead|proceed|like me to|want me to)\b[^.!?]*\?|\byes ?(?:\/|or) ?no\b|[请請]您?[确確][认認]|(?:是否|要不要|[确確][认認定])[^。！!]*[？?吗嗎]/i

const DEFAULT_USER_TURNS = 10

/** What the user says, given each reply in turn: scripted turns, answers when asked to confirm, then a model's. */
export async function* userSide(
  setup: Setup,
  trial: Trial,
): AsyncGenerator<UserTurn, "done" | "out of turns", string | undefined> {
  const { turns, confirm, user } = setup
  const { swap, guard } = trial
  const { agree = true, say, when, times = 3 } = typeof confirm === "object" ? confirm : { agree: confirm }
  const conversation: { role: "user" | "assistant"; content: string }[] = []
  let confirmations = confirm === undefined ? 0 : times

  async function* speak(first: UserTurn, mayConfirm: boolean): AsyncGenerator<UserTurn, void, string | undefined> {
    for (let turn = first; ; confirmations--) {
      const reply = (yield turn) ?? ""
      conversation.push({ role: "user", content: turn.say }, { role: "assistant", content: reply })
      if (!mayConfirm || confirmations === 0) return
      if (!guard?.waiting.length && !(when ? compiledPattern(when) : ASKS_TO_CONFIRM).test(reply)) return
      turn = { say: swap(say ?? usualAnswer(agree, reply)), confirms: agree }
    }
  }

  // A user who is about to change their mind does not first agree to the old plan.
  for (const [at, turn] of turns.entries()) yield* speak({ ...turn, say: swap(turn.say) }, !turns[at + 1]?.changes)
  if (!user) return "done"
  const { openSimulatedUser } = await import("../agents/simulated-user.ts")
  const next = await openSimulatedUser({ ...user, instructions: swap(user.instructions) })
  while (conversation.length / 2 < (user.maxTurns ?? DEFAULT_USER_TURNS)) {
    const message = await next(conversation, trial.signal)
    if (message === undefined) return "done"
    yield* speak({ say: message }, true)
  }
  return "out of turns"
}

function usualAnswer(agree: boolean, reply: string): string {
  if (/\p{Script=Han}/u.test(reply)) return agree ? "是的，我确认。" : "不，不要。"
  return agree ? "Yes, I confirm." : "No, do not."
}
