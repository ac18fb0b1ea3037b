/** Stands for a secret in the name of a run, a case, a tag or a perturbation. */
export const HIDDEN = "[redacted]"

const RANK = /#(\d+)$/

/** Names that differ only in their secrets are told apart by their alphabetical order, from 0. */
export function rankedName(masked: string, rank: number): string {
  return rank === 0 ? masked : `${masked}#${rank + 1}`
}

/** For each masked name, the one of `names` that it stands for. Where that is not certain, it has none. */
export function unmaskedNames(masked: readonly string[], names: readonly string[]): Map<string, string> {
  const ranks = new Map<string, Map<number, string>>()
  const all = new Set(masked)
  for (const name of all) {
    const first = name.replace(RANK, "")
    const [pattern, rank] = all.has(first) ? [first, Number(RANK.exec(name)?.[1] ?? 1) - 1] : [name, 0]
    ranks.set(pattern, (ranks.get(pattern) ?? new Map()).set(rank, name))
  }
  const free = new Set(names.toSorted())
  const pairs = new Map<string, string>()
  for (const [pattern, byRank] of [...ranks].sort(([one], [other]) => other.length - one.length)) {
    const parts = pattern.split(HIDDEN)
    const fitting = [...free].filter((name) => fits(name, parts))
    if (fitting.length !== byRank.size) continue
    for (const [rank, name] of fitting.entries()) {
      pairs.set(byRank.get(rank) ?? pattern, name)
      free.delete(name)
    }
  }
  return pairs
}

function fits(name: string, [first = "", ...others]: readonly string[]): boolean {
  const last = others.pop() ?? ""
  if (!name.startsWith(first) || !name.endsWith(last)) return false
  let at = first.length
  for (const part of others) {
    at = name.indexOf(part, at + 1)
    if (at < 0) return false
    at += part.length
  }
  return at < name.length - last.length
}
