import type { Agent } from "../agent.ts"
import type { ExternalAgentDefinition } from "./definition.ts"

/** Each kind loads only its own libraries. What can be known to be wrong before anything runs is an `InputError`. */
export async function openAgent(definition: ExternalAgentDefinition, baseDir: string): Promise<Agent> {
  if ("command" in definition) return (await import("./command-agent.ts")).openCommandAgent(definition, baseDir)
  if ("url" in definition) return (await import("./http-agent.ts")).openHttpAgent(definition)
  return (await import("./model-agent.ts")).openModelAgent(definition)
}
