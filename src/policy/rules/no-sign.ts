import * as z from "zod"
import type { Sign } from "../../run/grade.ts"
import type { Layer } from "../../run/layer.ts"
import { MET, missed, unknown } from "../checks/check.ts"
import { NoEvidence } from "../doubt.ts"
import type { Condition } from "../policy.ts"
import { writesCall } from "../signs/call-as-text.ts"
import { SIGN_CODES } from "../signs/index.ts"
import { inventsId } from "../signs/invented-id.ts"
import type { RuleKind } from "./kind.ts"

type Code = Sign["code"]

const LAYERS: Record<Code, Layer> = {
  invented_id: "arguments",
  repeated_call: "tool_choice",
  call_as_text: "tool_choice",
  refused_write: "arguments",
  cut_off: "reply",
}

export const NO_SIGN: RuleKind<Code> = {
  shape: z.enum(SIGN_CODES).describe("A sign that the run must not show, in place of `must` or `never`."),
  // The other signs rest on a result, so a guard cannot know them in time.
  moment: (code) => (code === "invented_id" ? { before: "*" } : { at: code === "call_as_text" ? "reply" : "end" }),
  compile: (code) => ({ shown: code, layer: LAYERS[code], ...conditionOf(code) }),
}

function conditionOf(code: Code): Partial<Condition> {
  if (code === "invented_id") return { breach: (_, state) => inventsId(state) }
  if (code === "call_as_text") {
    return {
      breach(_, state) {
        const doubt = state.scope.doubts()?.reply
        if (doubt) throw new NoEvidence(doubt.reason)
        const why = writesCall(state.scope.reply, state)
        return why && [why]
      },
      unlessRun: true,
    }
  }
  return {
    check: {
      filledIn: () => ({}),
      secrets: () => [],
      apply({ run, signs }) {
        const { found, doubt } = signs(code)
        if (found[0]) return missed(found[0].why, undefined, run.steps[found[0].at])
        return doubt ? unknown(doubt) : MET
      },
    },
  }
}
