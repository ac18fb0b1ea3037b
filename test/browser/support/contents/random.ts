/** Park and Miller's generator, so that every fill has the same runs under the same ids. */
export function seeded(seed) {
  let state = seed
  const next = () => {
    state = (state * 48271) % 2147483647
    return state / 2147483647
  }
  const whole = (from, to) => from + Math.floor(next() * (to - from + 1))
  return {
    next,
    whole,
    chance: (share) => next() < share,
    pick: (list) => list[whole(0, list.length - 1)],
    hex: (length) => Array.from({ length }, () => whole(0, 15).toString(16)).join(""),
  }
}
