import { InputError } from "../base/input-error.ts"
import { sqlStore } from "./sql-store.ts"
import { openSqlite } from "./sqlite/open-sqlite.ts"
import type { Store } from "./store.ts"

/** A scheme has two letters or more, so that `C://stores` is still a path. */
const URL_SCHEME = /^\s*((?:jdbc:)?[a-z][a-z\d+.-]+(?=:\/\/)|postgres(?:ql)?(?=:))/i

/** Opens the store in a folder. Unless `create` is false, a missing one is made. */
export async function openStore(location: string, options: { create?: boolean } = {}): Promise<Store> {
  // Only the scheme is quoted, since the rest may hold a password.
  const scheme = URL_SCHEME.exec(location)?.[1]
  if (scheme !== undefined) {
    throw new InputError(`This release cannot use a ${scheme}:// store. Give --store a folder, such as .nofluke.`)
  }
  if (location.trim() === "") throw new InputError("The store has no name. Give --store a folder, such as .nofluke.")
  return sqlStore(await openSqlite(location, options.create ?? true))
}
