import { cpSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { inject, onTestFinished } from "vitest"
import { clientOf } from "./client.ts"
import { serveFilled } from "./fill.ts"

const pages = inject("pages")

/** `{ evaluations, runs, captures, incidents }`, each a map from names to ids. */
export const ids = pages.ids

/** All tests share these two, and so only read them. */
export const filled = clientOf(pages.filled)
export const empty = clientOf(pages.empty, pages.token)

/** For a test that writes: a server on its own copy of the filled `folder`, with the same ids. Takes `{ token, args }`. */
export async function ownServer(options) {
  const folder = mkdtempSync(join(tmpdir(), "nofluke-pages-"))
  let server
  onTestFinished(async () => {
    await server?.stop()
    rmSync(folder, { recursive: true, force: true })
  })
  cpSync(pages.original, folder, { recursive: true })
  server = await serveFilled(folder, options)
  return server
}
