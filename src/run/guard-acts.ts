import type { Stops } from "./grade.ts"

export const STOPS = ["denied", "held", "confirmed", "withheld"] as const satisfies (keyof Stops)[]

export const stopsIn = ({ denied, held, withheld }: Stops): number => denied + held + withheld

export const GUARD_ACTS = ["stopped", ...STOPS, "shadow"] as const
/** `stopped` is any of `denied`, `held` and `withheld`, and `shadow` is that it would have stopped something. */
export type GuardAct = (typeof GUARD_ACTS)[number]

/** What the guard did, by the counts of a run or of one of its rules. */
export function actsIn({ shadow, ...some }: Partial<Stops> & { shadow?: Stops }): GuardAct[] {
  const own = { denied: 0, held: 0, confirmed: 0, withheld: 0, ...some }
  const all = { ...own, stopped: stopsIn(own), shadow: shadow ? stopsIn(shadow) : 0 }
  return GUARD_ACTS.filter((act) => all[act] > 0)
}
