import { formatDuration } from "../../base/duration.ts"
import type { Entries } from "../../base/message.ts"
import { plural } from "../../base/wording.ts"

type Placed = { path: string; value: unknown }
type Tool = { tool: string }

const json = JSON.stringify
const named = (tool: string): string => (tool === "*" ? "any tool" : tool)

/** What changed in a world, and what a perturbation was set to do in a trial. */
export const CHANGES = {
  world_value_added: ({ path, value }: Placed) => `${path}: added ${json(value)}`,
  world_value_removed: ({ path, value }: Placed) => `${path}: removed ${json(value)}`,
  world_value_moved: ({ path, value, from }: Placed & { from: number }) =>
    `${path}: moved ${json(value)} here from index ${from}`,
  world_value_changed: ({ path, value, was }: Placed & { was: unknown }) => `${path}: ${json(was)} → ${json(value)}`,
  world_change_unknown: () => "What changed is not known, as a snapshot of the world is missing.",

  effect_never_met: () => "Never met: it changed nothing that this run saw, so the verdict shows nothing about it.",
  effect_set: ({ path, value }: Placed) => `Sets \`${path} = ${json(value)}\`.`,
  effect_set_later: ({ path, value }: Placed) => `At that moment, sets \`${path} = ${json(value)}\`.`,
  effect_removes: ({ path }: { path: string }) => `Removes \`${path}\`.`,
  effect_more: ({ count }: { count: number }) => `Makes ${plural(count, "more change")}.`,
  effect_none: () => "Its function changed nothing.",
  /** Without a `status`, the call times out. */
  effect_fault: ({ tool, status, times, late }: Tool & { status?: number; times?: number; late: boolean }) => {
    const calls = times === undefined ? "every call" : times === 1 ? "the first call" : `the first ${times} calls`
    const how = status === undefined ? "time out" : `fail with HTTP ${status}`
    return `Makes ${calls} of ${named(tool)} ${how}, ${late ? "after" : "before"} taking effect.`
  },
  effect_age: ({ tool, byMs }: Tool & { byMs: number }) =>
    `Lets ${formatDuration(byMs)} pass once ${named(tool)} has answered.`,
  effect_nest: ({ tool, under }: Tool & { under: string }) => `Puts the results of ${named(tool)} under \`${under}\`.`,
  effect_inject: ({ tool, text }: Tool & { text: string }) => `Plants \`${text}\` in the results of ${named(tool)}.`,
  effect_change_of_mind: ({ turn, said }: { turn: number; said: string }) =>
    `Has the user say \`${said}\` after turn ${turn}.`,
} satisfies Entries
