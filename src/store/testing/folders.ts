import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll } from "vitest"

/** Gives the paths of folders that do not exist yet, under a root that is removed after the file's tests. */
export function scratchFolders(): { root: string; fresh(): string } {
  const root = mkdtempSync(join(tmpdir(), "nofluke-store-"))
  afterAll(() => rmSync(root, { recursive: true, force: true }))
  let count = 0
  return { root, fresh: () => join(root, String(count++)) }
}
