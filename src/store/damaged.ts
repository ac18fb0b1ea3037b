import { InputError } from "../base/input-error.ts"

/** Some of the store cannot be read, and trying again will not help. */
export class DamagedStore extends InputError {}

export function damagedStore(name: string, cause: Error): InputError {
  return new DamagedStore(
    `${name} is damaged: ${cause.message}. Restore it from a backup, or choose another store with --store.`,
    { cause },
  )
}
