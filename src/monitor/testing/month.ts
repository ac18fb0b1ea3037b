import { createHash } from "node:crypto"

export const HOUR = 3_600_000
export const DAY = 24 * HOUR
const RUNS_PER_DAY = 3000
/** The days on which the two faults begin. */
export const PLANTED = { gap: 10, halfRight: 19 }

/** Each intent's share of the runs, and its chance of a zero. The last two are weak, and one of them rare. */
const INTENTS: Record<string, [share: number, zero: number]> = {
  refund: [0.3, 0.05],
  shipping: [0.25, 0.04],
  exchange: [0.2, 0.08],
  account: [0.15, 0.1],
  warranty: [0.08, 0.5],
  wholesale: [0.02, 0.55],
}
export const INTENT_NAMES = [...Object.keys(INTENTS), "invoice"]
const TOOLS = { get_order: 0.01, get_account: 0.003, search: 0.04, track: 0.02, refund: 0.005, send_email: 0.03 }
/** Of the runs that refund, those that skip each check. */
const SKIPS = { "identity-first": 0.04, "knows-the-order": 0.01 }
/** The share of a day's runs in each hour: nights are nearly empty. */
export const CURVE = [1, 0.3, 0, 0, 0.2, 1, 3, 6, 9, 11, 12, 11, 9, 10, 11, 11, 10, 9, 9, 10, 9, 7, 4, 2]

export interface PlannedRun {
  at: number
  intent: string
  score: 0 | 0.5 | 1
  /** By the tools that it calls, and the rules that apply to it. */
  failed: Record<string, boolean>
  skipped: Record<string, boolean>
  hasNote: boolean
  /** From 0 to 1, to choose a sample by. */
  draw: number
}

interface Hour {
  end: number
  day: number
  runs: PlannedRun[]
}

interface Options {
  start: number
  days?: number
  planted?: boolean
}

/** A month takes millions of numbers, which a hash gives faster than fast-check does. */
export function seeded(seed: number): () => number {
  let [pool, at, refills] = [Buffer.alloc(0), 0, 0]
  return () => {
    if (at === pool.length)
      [pool, at] = [
        createHash("shake128", { outputLength: 2 ** 16 })
          .update(`${seed} ${refills++}`)
          .digest(),
        0,
      ]
    at += 4
    return pool.readUInt32LE(at - 4) / 2 ** 32
  }
}

/**
 * Seeded traffic, an hour at a time. Every rate drifts by up to 15% from day to day. With `planted`, a new intent takes
 * 6% of the runs and always scores 0, and later the half-right scores go from 10% to 17% over three days.
 */
export function* month(seed: number, { start, days = 30, planted = false }: Options): Generator<Hour> {
  const random = seeded(seed)
  const pick = (): string => {
    let rest = random()
    for (const [key, [share]] of Object.entries(INTENTS)) {
      rest -= share
      if (rest < 0) return key
    }
    return "refund"
  }
  const whole = CURVE.reduce((sum, share) => sum + share)
  for (let day = 0; day < days; day++) {
    const drifts = new Map<string, number>()
    const happens = (name: string, chance: number): boolean => {
      const drift = drifts.get(name) ?? 0.85 + 0.3 * random()
      drifts.set(name, drift)
      return random() < chance * drift
    }
    const halfRight = 0.1 + (planted ? 0.07 * Math.min(1, Math.max(0, (day - PLANTED.halfRight + 1) / 3)) : 0)
    for (const [hour, share] of CURVE.entries()) {
      const from = start + day * DAY + hour * HOUR
      const runs = Array.from({ length: Math.floor((RUNS_PER_DAY * share) / whole + random()) }, (): PlannedRun => {
        const intent = planted && day >= PLANTED.gap && random() < 0.06 ? "invoice" : pick()
        const zero = intent === "invoice" || happens(intent, INTENTS[intent]?.[1] ?? 0)
        const tools = Object.entries(TOOLS).filter(() => random() < 0.4)
        return {
          at: from + Math.floor(random() * (HOUR - 5000)),
          intent,
          score: zero ? 0 : happens("half", halfRight / 0.89) ? 0.5 : 1,
          failed: Object.fromEntries(tools.map(([tool, chance]) => [tool, happens(tool, chance)])),
          skipped: Object.fromEntries(
            tools.some(([tool]) => tool === "refund")
              ? Object.entries(SKIPS).map(([rule, chance]) => [rule, happens(rule, chance)])
              : [],
          ),
          hasNote: happens("note", 0.7),
          draw: random(),
        }
      })
      yield { end: from + HOUR, day, runs }
    }
  }
}
