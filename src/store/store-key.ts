import { hash, randomBytes } from "node:crypto"
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { InputError, messageOf } from "../base/input-error.ts"

const KEY = /^[0-9a-f]{64}$/

/** The store's secret, made on first use. It is not in the database, so that a copy of that gives no redacted value away. */
export function storeKey(folder: string): Uint8Array {
  const file = join(folder, "key")
  try {
    if (!existsSync(file)) create(file)
    const key = readFileSync(file, "utf8").trim()
    if (!KEY.test(key)) throw new Error("it does not hold 64 hex digits")
    return hash("sha256", key, "buffer")
  } catch (cause) {
    throw new InputError(`The store's key ${file} cannot be used: ${messageOf(cause)}.`, { cause })
  }
}

/** A link appears whole or not at all, and never replaces the key of a process that was quicker. */
function create(file: string): void {
  const draft = `${file}.${process.pid}`
  writeFileSync(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true })
  try {
    linkSync(draft, file)
  } catch (error) {
    if (!existsSync(file)) throw error
  } finally {
    rmSync(draft)
  }
}
