import { existsSync, readdirSync, readFileSync, renameSync, rmdirSync, statSync, writeFileSync } from "node:fs"
import { resolve } from "node:path"
import { InputError } from "../../base/input-error.ts"
import { isPostgres } from "../location.ts"
import { keyFile } from "../store-key.ts"
import { type Copy, copyStore, type Listener } from "./copy-store.ts"

/** Writes a store in a folder, which gets its name only once it is whole. */
export async function backUp(from: string, folder: string, listener: Listener): Promise<Copy> {
  if (isPostgres(folder)) throw new InputError("A backup goes to a folder. `nofluke copy` fills a database.")
  const [whole, partial] = [resolve(folder), `${resolve(folder)}.partial`]
  if (existsSync(whole) && (!statSync(whole).isDirectory() || readdirSync(whole).length > 0))
    throw new InputError(`${folder} already exists, and was left as it is. Name a new folder for each backup.`)
  const copy = await copyStore(from, partial, listener)
  const hasKey = !isPostgres(from) && existsSync(keyFile(from))
  if (hasKey) writeFileSync(keyFile(partial), readFileSync(keyFile(from)), { mode: 0o600 })
  if (existsSync(whole)) rmdirSync(whole)
  renameSync(partial, whole)
  return { ...copy, to: folder, keyAdvice: hasKey ? undefined : copy.keyAdvice }
}
