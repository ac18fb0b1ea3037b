import { parseDuration } from "../../base/duration.ts"
import type { Path } from "../../base/mistakes.ts"
import type { Compiler } from "../../policy/compiler.ts"
import type { SimulatedUserDefinition } from "../agents/definition.ts"
import type { CaseDefinition } from "../definition.ts"
import { compileRecording } from "../playback/compile-recording.ts"
import type { Scenario, Turn } from "../suite.ts"

type Shared = Pick<CaseDefinition, "input" | "turns" | "confirm" | "user" | "vars" | "context" | "stubs">

export function scenarioOf(compiler: Compiler, path: Path, own: CaseDefinition, suite: Shared): Scenario {
  const turns = turnsOf(compiler, path, own) ?? turnsOf(undefined, [], suite) ?? []
  const defaults: Shared = own.inherit === false ? {} : suite
  const merged = { ...userOf(suite), ...userOf(own) }
  // A suite may name only the model, for those of its cases that give instructions.
  const user = own.user !== undefined || userOf(defaults)?.instructions !== undefined ? merged : undefined
  for (const key of user ? (["model", "instructions"] as const) : []) {
    if (merged[key] === undefined)
      compiler.mistake([...path, "user"], `needs \`${key}\`, here or in the suite's \`user\`.`)
  }
  if (turns.length === 0 && !user) compiler.mistake(path, "says nothing to the agent. Add `input`, `turns` or `user`.")
  return {
    turns,
    confirm: own.confirm ?? defaults.confirm,
    user,
    vars: { ...suite.vars, ...own.vars },
    context: { ...suite.context, ...own.context },
    world: own.world,
    recording: compileRecording(compiler, path, own, suite.stubs ?? []),
  }
}

export function turnsOf(compiler: Compiler | undefined, path: Path, { input, turns }: Shared): Turn[] | undefined {
  if (input !== undefined && turns)
    compiler?.mistake(path, "has both `input` and `turns`. Put the input first in `turns`.")
  return (turns ?? (input === undefined ? undefined : [input]))?.map((turn) =>
    typeof turn === "object"
      ? {
          say: String(turn.say),
          ...(turn.after && { after: parseDuration(turn.after) }),
          ...(turn.verbatim && { verbatim: true }),
        }
      : { say: String(turn) },
  )
}

function userOf({ user }: Shared): SimulatedUserDefinition | undefined {
  return typeof user === "string" ? { instructions: user } : user
}
