import { effectByName, namesHandover } from "../../base/name-meanings.ts"
import { message } from "../../messages/message.ts"
import type { Step, ToolStep } from "../../run/run.ts"
import { isReply } from "../../run/steps.ts"
import { brief } from "../evidence/quote.ts"
import { byName, type Detected, type SignInput } from "./sign.ts"

/** Tools by which an agent answers, asks, or ends its work. */
const endsTurn = byName(
  (words, name) =>
    namesHandover(name) ||
    (effectByName(name) !== "read" &&
      /\b(?:final|finish(?:ed)?|done|submit|answer|respond|response|reply|say|speak|ask|completion|accomplished|terminate|exit|quit|hang ?up|give up|delegate)\b|^(?:stop|end|complete)$|\b(?:end|close) (?:\w+ )?(?:call|chat|conversation|session|turn)\b|\btask complete|\bcomplete task|\b(?:send|post) (?:\w+ )?message\b|\b(?:structured|format) output|\b(?:transfer|message|notify) (?:back |to |user)|回复|回答|结束|完成|挂断|转接/.test(
        words,
      )),
)

const NONE: Detected = { found: [] }

/** The run ends on a tool's result, of which the agent made nothing. */
export function cutOff({ run, endings, state }: SignInput): Detected {
  const { steps, error, output } = run
  const at = steps.findLastIndex(({ kind }) => kind === "tool" || kind === "model" || kind === "user")
  const last = steps[at]
  const { replies, calls } = state.history.missing
  if (replies ?? calls) return { found: [], doubt: replies ?? calls }
  // An error says by itself why the run ended.
  if (last?.kind !== "tool" || error) return NONE
  const batch = steps.slice(steps.findLastIndex(({ kind }) => kind === "model" || kind === "user") + 1).filter(isTool)
  if (batch.some((call) => call.handoff || endsTurn(call.tool) || call.status === "held")) return NONE
  // The framework made an answer from the result.
  if (output !== undefined && output !== steps.findLast(isReply)?.text) return NONE
  if (steps.some((step) => step.kind === "agent" && step.parent === undefined && step.output)) return NONE
  if (!steps.some(({ kind }) => kind === "model")) return { found: [], doubt: message("sign_no_model") }
  if (batch.some((call) => call.unordered || !endings.has(call) || (call.result ?? call.error) === undefined))
    return { found: [], doubt: message("sign_result_unread", { step: at + 1 }) }
  return { found: [{ at, why: message("cut_off", { tool: brief(last.tool, state) }) }] }
}

const isTool = (step: Step): step is ToolStep => step.kind === "tool"
