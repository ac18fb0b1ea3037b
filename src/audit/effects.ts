import { Outage } from "../base/errors.ts"
import { effectByName } from "../base/name-meanings.ts"
import { errorMessage, errorWith } from "../messages/errors.ts"
import { message } from "../messages/message.ts"
import type { Suite } from "../suite/suite.ts"
import type { WorldTool } from "../suite/tools.ts"
import { asSnapshot } from "../suite/trial/snapshots.ts"

/** What the suite's tools do, as far as the policy says and the trials show. */
export class Effects {
  /** The tools that were seen to change the world. */
  readonly changing = new Set<string>()
  /** The suite, with its tools watched. */
  readonly suite: Suite
  readonly #latest = new WeakMap<object, Promise<unknown>>()

  constructor(suite: Suite) {
    this.suite = { ...suite, tools: new Map([...suite.tools].map(([name, tool]) => [name, this.#watched(name, tool)])) }
  }

  isWrite(tool: string): boolean {
    const declared = this.suite.wholePolicy.tools?.get(tool)?.effect
    return declared ? declared === "write" : this.changing.has(tool) || effectByName(tool) === "write"
  }

  async #stateOf(world: unknown): Promise<string> {
    const { realWorld } = this.suite
    try {
      return JSON.stringify(realWorld ? asSnapshot(await realWorld.snapshot(world)) : world)
    } catch (cause) {
      throw errorWith(Outage, message("world_code_failed", { part: "snapshot", error: errorMessage(cause) }), { cause })
    }
  }

  /** The calls of one trial take turns, so that a change is put down to the call that made it. */
  #watched(name: string, tool: WorldTool): WorldTool {
    const run: WorldTool["run"] = (args, world, trial) => {
      const call = async (): Promise<unknown> => {
        const was = this.changing.has(name) ? undefined : await this.#stateOf(world)
        const result = await tool.run(args, world, trial)
        if (was !== undefined && was !== (await this.#stateOf(world))) this.changing.add(name)
        return result
      }
      const next = (this.#latest.get(trial.signal) ?? Promise.resolve()).then(call, call)
      this.#latest.set(trial.signal, next)
      return next
    }
    return { ...tool, run }
  }
}
