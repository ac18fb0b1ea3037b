import { message } from "../../messages/message.ts"
import type { Measures } from "../../store/runs/measures.ts"
import { CURVE, DAY, HOUR, seeded } from "./month.ts"

const MODES = 200
/** Of all runs. Mode number n has a share of these in proportion to 1/n, so most have under a run a day. */
const WRONG = 0.15

export function inMode(id: string, fields: object = {}): Pick<Measures, "mode"> {
  return { mode: { id, name: message("text", { text: id }), ...fields } }
}

interface Options {
  start: number
  days: number
  runsPerDay: number
  /** From its day on, each takes this further share of the runs. */
  planted?: { mode: string; day: number; share: number }[]
}

/** Seeded traffic, an hour at a time, with quiet nights. Each mode's share drifts by up to 15% from day to day. */
export function* modeTraffic(
  seed: number,
  { start, days, runsPerDay, planted = [] }: Options,
): Generator<{ end: number; runs: Pick<Measures, "mode">[] }> {
  const random = seeded(seed)
  const sum = (all: number[]): number => all.reduce((one, other) => one + other)
  const weights = Array.from({ length: MODES }, (_, at) => 1 / (at + 1))
  const unit = WRONG / sum(weights)
  for (let day = 0; day < days; day++) {
    const shares = [
      ...planted.filter((one) => day >= one.day),
      ...weights.map((weight, at) => ({ mode: `usual-${at + 1}`, share: unit * weight * (0.85 + 0.3 * random()) })),
    ]
    const total = sum(shares.map(({ share }) => share))
    const draw = (): Pick<Measures, "mode"> => {
      let rest = random()
      if (rest < total)
        for (const { mode, share } of shares) {
          rest -= share
          if (rest < 0) return inMode(mode)
        }
      return { mode: null }
    }
    for (const [hour, share] of CURVE.entries()) {
      const length = Math.floor((runsPerDay * share) / sum(CURVE) + random())
      yield { end: start + day * DAY + (hour + 1) * HOUR, runs: Array.from({ length }, draw) }
    }
  }
}
