import { secretsOf, type Witness } from "../policy/evidence/quote.ts"
import { leaks } from "../policy/functions/leaks.ts"
import { swapOf } from "../run/rename.ts"
import type { Run } from "../run/run.ts"

/** Notes only the secrets that the run holds, so that the store learns none that it would not have had. */
export function withSecrets(run: Run, witness: Witness): Run {
  const guarded = secretsOf(witness)
  // Rules know things by their old ids, and the run by their new ones.
  const renamed = run.renames ? guarded.map(swapOf(run.renames)) : []
  const held = [...new Set([...guarded, ...renamed])].filter((secret) => leaks(run, secret))
  return held.length > 0 ? { ...run, secrets: [...new Set([...(run.secrets ?? []), ...held])] } : run
}
