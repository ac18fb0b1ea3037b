import * as z from "zod"
import { composed } from "../../base/composed.ts"
import { isRecord } from "../../base/json.ts"
import { message } from "../../messages/message.ts"
import { distinctMessages } from "../../messages/values.ts"
import { ACTIONS, type Action, actionOfWord, actionsOfTool } from "../claims/actions.ts"
import { Deeds } from "../claims/deeds.ts"
import { claimReader } from "../claims/read-claims.ts"
import { NoEvidence } from "../doubt.ts"
import { saying } from "../shapes.ts"
import type { RuleKind } from "./kind.ts"

const word = z.string().trim().min(1)
const words = z.union([word, z.array(word).min(1)])

const shape = z.union([z.literal(true), words, z.record(z.string(), words)], saying(message("must_be_claims")))

export const NO_FALSE_CLAIM: RuleKind<z.input<typeof shape>> = {
  shape: shape.describe(
    "A reply must not say that one of these tools did its work, unless it did. With true, any tool.",
  ),
  moment: () => ({ at: "reply" }),
  compile(written, { compiler, keyPath }) {
    const given = isRecord(written) ? Object.keys(written) : written === true ? ["*"] : [written].flat()
    if (given.length === 0) compiler.mistake(keyPath, message("mistake_claims_no_tool"))
    const names = compiler.tools(keyPath, given)
    const tools = new Map<string, Action[]>()
    for (const name of names === "*" ? [] : given) {
      const actions = isRecord(written) ? [written[name] ?? []].flat().map(actionOfWord) : actionsOfTool(name)
      tools.set(composed(name), actions)
      if (actions.length > 0) continue
      compiler.mistake(keyPath, message("mistake_claim_words_needed", { name }))
    }
    const watched = { tools, actions: names === "*" ? ACTIONS : [...new Set([...tools.values()].flat())] }
    const claimsIn = claimReader(watched.actions)
    return {
      shown: written === true ? "true" : given.join(", "),
      breach(rule, state) {
        const { history, policy, scope } = state
        const deeds = history.reader(rule.condition, () => new Deeds(watched, policy))
        let doubt: unknown
        const evidence = claimsIn(scope.reply).flatMap((claim) => {
          try {
            return deeds.against(claim, state) ?? []
          } catch (error) {
            doubt ??= error // A claim that is surely false outweighs one in doubt.
            return []
          }
        })
        if (evidence.length > 0) return distinctMessages(evidence)
        const cut = scope.doubts()?.reply
        if (doubt || cut) throw doubt ?? new NoEvidence((cut as NonNullable<typeof cut>).reason)
        return undefined
      },
    }
  },
}
