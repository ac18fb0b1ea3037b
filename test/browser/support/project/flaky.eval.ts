// It runs from a filled folder, beside a copy of examples/refund.
import refund from "./refund/refund.eval.ts"
import { scriptedAgents } from "./refund/scripted-agents.ts"

const MOODS = ["careful", "careful", "skips-checks", "careful", "forgets-email", "careful", "careful", "stale-lookup"]

/** The example's agents do the same in every trial, which makes pass^k flat. This scripted one does not. */
function flaky(turn) {
  const mood = MOODS[(turn.trial * 3 + turn.messages[0].content.length) % MOODS.length]
  return scriptedAgents[mood](turn)
}

export default { ...refund, policy: "./refund/refund.policy.yaml", agents: { flaky } }
