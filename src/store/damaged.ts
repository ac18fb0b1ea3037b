import { InputError } from "../base/input-error.ts"

export function damagedStore(name: string, cause: Error): InputError {
  return new InputError(
    `${name} is damaged: ${cause.message}. Restore it from a backup, or choose another store with --store.`,
    { cause },
  )
}
