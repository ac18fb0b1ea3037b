import type { Message } from "../../base/message.ts"
import { addGap, makeGap } from "../../messages/gap.ts"
import { hasCode, message, text } from "../../messages/message.ts"
import type { Policy } from "../../policy/policy.ts"
import { isSameTool } from "../../policy/similar-name.ts"
import { readResult } from "../../run/failed-result.ts"
import { swapOf } from "../../run/rename.ts"
import type { Run, Step, ToolStep } from "../../run/run.ts"
import type { Agent, SpanLosses } from "../agent.ts"
import { playbackOf } from "../playback/playback.ts"
import type { Suite } from "../suite.ts"
import { PlainStarts } from "./seed-evidence.ts"

/** The ways in which one trial showed what its agent did. */
export interface Routes {
  /** An HTTP or command agent, which may act where nofluke cannot see. */
  external?: true
  /** It called the suite's tools, or connected to them over MCP. */
  tools?: true
  messages?: true
  /** Its messages held only a reply, which may be the last of several steps. */
  lastStep?: true
  spans?: true
  /** It sent spans of a kind that every turn has, such as a model call. */
  spansForEveryTurn?: true
  /** No span came for some turn. */
  spanless?: true
  /** The agent's own tools that it called, and that may have run. */
  own?: string[]
  /** Its perturbation changed only a real world's seed, to values with these fingerprints, and may have been ignored. */
  seeded?: string[]
}

/** The routes are stored with the run, so that they hold for a trial that is kept or that a worker ran. */
export interface TrialRun extends Run {
  routes?: Routes
}

/** The ids of `steps` are the trial's own, as are those of `issued`. */
export function ownTools(steps: readonly Step[], issued: readonly ToolStep[]): string[] | undefined {
  const own = new Set<string>()
  const through = new Set(issued.map(({ id }) => id))
  for (const step of steps) {
    if (step.kind !== "tool" || step.handoff || through.has(step.id)) continue
    if (["denied", "held"].includes(step.status) || step.failure?.committed === false) continue
    // A client may refuse one attempt and pass the next one on.
    if (!(hasFailed(step) && issued.some(({ tool }) => isSameTool(step.tool, tool)))) own.add(step.tool)
  }
  return own.size > 0 ? [...own] : undefined
}

function hasFailed(step: ToolStep): boolean {
  return step.status === "failed" || (step.status === "ok" && readResult(step) === "failed")
}

function showsCalls({ tools, messages, spans }: Routes = {}): boolean {
  return Boolean(tools ?? messages ?? spans)
}

/** Release 0.1.0 stored gaps with no code, so the one that other trials may clear up cannot be told from its like. */
export function canBeMarkedAgain({ routes, gaps = [] }: TrialRun): boolean {
  return !routes?.external || showsCalls(routes) || gaps.every(({ code, only }) => code || only !== "calls")
}

/**
 * What all the trials of one agent show of how it works. A trial with no call cannot tell an agent that did nothing
 * from one whose work is out of sight, but the agent's other trials can.
 */
export class AgentEvidence {
  readonly #suite: Suite
  readonly #seen = { calls: false, tools: false, changedWorld: false, spansForEveryTurn: false }
  readonly #starts = new PlainStarts()
  #late = new Set<string | undefined>()

  constructor(suite: Suite, runs: readonly TrialRun[] = []) {
    this.#suite = suite
    for (const run of runs) this.add(run)
  }

  add(run: TrialRun): void {
    const { tools, spansForEveryTurn } = run.routes ?? {}
    const seen = this.#seen
    if (this.#suite.realWorld && run.variant === undefined && this.#isPerturbed(run)) this.#starts.add(run)
    seen.calls ||= showsCalls(run.routes)
    seen.tools ||= Boolean(tools)
    seen.changedWorld ||= Boolean(tools) && changedWorld(run)
    seen.spansForEveryTurn ||= Boolean(spansForEveryTurn)
  }

  #isPerturbed({ case: name }: Run): boolean {
    return this.#suite.cases.some(({ id, perturbations }) => perturbations.length > 0 && id === name)
  }

  addLosses({ late, stray }: SpanLosses): void {
    this.#late = new Set([...this.#late, ...late])
    this.#seen.spansForEveryTurn ||= stray
  }

  /** Whether what comes after this trial may still change how it is marked. */
  isProvisional({ routes, world }: TrialRun): boolean {
    return (
      Boolean(routes?.external ?? routes?.lastStep ?? routes?.seeded) ||
      (world?.unreached !== undefined && this.#suite.tools.size > 0)
    )
  }

  /** Marks all the runs of an agent that has finished. */
  static async markAll(
    suite: Suite,
    { telemetry }: Agent,
    trials: readonly { run: TrialRun; policy: Policy }[],
  ): Promise<void> {
    const evidence = new AgentEvidence(suite)
    for (const { run } of trials) evidence.add(run)
    const losses = await telemetry?.takeLosses(true)
    if (losses) evidence.addLosses(losses)
    for (const { run, policy } of trials) evidence.mark(run, policy)
  }

  /** Notes in the run what is still in doubt, in place of any earlier such notes. */
  mark(run: TrialRun, policy: Policy): TrialRun {
    const { routes, world } = run
    if (!routes) return run
    if (world) {
      world.unreachedDetails = this.#whyUnreached(run, routes, policy)
      world.unreached = world.unreachedDetails && text(world.unreachedDetails)
    }
    if (routes.seeded) {
      const before = run.renames ? swapOf(run.renames)(world?.before) : world?.before
      run.variantUnmet = this.#starts.differs(run.case, before, routes.seeded) ? undefined : true
    }
    if (!routes.external && !routes.lastStep) return run
    const unshown = routes.lastStep ? "agent_gave_last_step" : "agent_calls_never_shown"
    const gaps = (run.gaps ?? []).filter((gap) => !hasCode(gap, unshown))
    run.gaps = gaps.length > 0 ? gaps : undefined
    if (this.#late.has(run.conversationId)) addGap(run, makeGap(message("turn_spans_late"), { steps: true }))
    else if (routes.spanless && this.#seen.spansForEveryTurn)
      addGap(run, makeGap(message("turn_spans_expected"), { steps: true }))
    if (!this.#seen.calls) addGap(run, makeGap(message(unshown), { steps: true, only: "calls" }))
    return run
  }

  #whyUnreached(run: Run, { external, own = [] }: Routes, policy: Policy): Message | undefined {
    const [{ tools, realWorld }, seen] = [this.#suite, this.#seen]
    if (tools.size === 0 && Object.keys(run.world?.before ?? {}).length === 0) return undefined
    const twinOf = (name: string): string | undefined => [...tools.keys()].find((one) => isSameTool(name, one))
    const declared = (name: string): string | undefined =>
      (policy.tools?.get(name) ?? policy.tools?.get(twinOf(name) ?? name))?.effect
    const canChange = (name: string): boolean => tools.get(name)?.changesWorld ?? declared(name) !== "read"
    const isRead = (name: string): boolean => {
      const twin = tools.get(twinOf(name) ?? name)
      return declared(name) ? declared(name) === "read" : twin?.changesWorld === false && twin.readsWorld === true
    }

    const called = run.steps.flatMap((step) => (step.kind === "tool" && step.status === "ok" ? step.tool : []))
    const playedBack =
      playbackOf(run)?.suite === 0 &&
      called.some((name) => declared(name) === "write" && !(realWorld && own.includes(name)))
    // Any code can reach a real world: the agent's own tools, or a service of its own.
    if (realWorld) return playedBack && !changedWorld(run) ? message("unreached_write_played_back") : undefined

    const mayWrite = own.filter((name) => !isRead(name))
    const write = mayWrite.find((name) => {
      const twin = twinOf(name)
      return declared(name) === "write" || (twin !== undefined && canChange(twin))
    })
    if (write) return message("unreached_own_tool", { tool: write })
    // Any other is taken for a helper, once the agent is seen to do its writing through the suite.
    const elsewhere = seen.changedWorld ? undefined : mayWrite[0]
    let why: Message | undefined
    if (elsewhere) why = message("unreached_own_tool", { tool: elsewhere })
    // An agent that only reads the suite's world works in it, and has truly left it as it was.
    else if (![...tools.keys()].some(canChange) && !(seen.tools && called.every(isRead)))
      why = message("unreached_no_writing_tool")
    else if (external && !seen.calls) why = message("unreached_tools_unused")
    else if (playedBack) why = message("unreached_write_played_back")
    return why && !changedWorld(run) ? why : undefined
  }
}

function changedWorld({ world }: Run): boolean {
  return JSON.stringify(world?.before) !== JSON.stringify(world?.after)
}
