import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll } from "vitest"
import { newDatabase, onPostgres } from "../../../test/support/stores.ts"

/** Gives the paths of folders that do not exist yet, under a root that is removed after the file's tests. */
export function scratchFolders(): { root: string; fresh(): string } {
  const root = mkdtempSync(join(tmpdir(), "nofluke-store-"))
  afterAll(() => rmSync(root, { recursive: true, force: true }))
  let count = 0
  return { root, fresh: () => join(root, String(count++)) }
}

/** Gives empty places for a store: folders, or databases where the tests run on PostgreSQL. */
export function freshStores(): () => string {
  const { fresh } = scratchFolders()
  return () => (onPostgres() ? newDatabase() : fresh())
}
