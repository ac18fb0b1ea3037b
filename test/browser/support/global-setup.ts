import { randomBytes } from "node:crypto"
import { cpSync, mkdirSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { fillIfEmpty, serveFilled } from "./fill.ts"
import { startServer } from "./start-server.ts"

/**
 * Fills once. That folder is never served, so that it can be copied whole at any time. NOFLUKE_FILLED names one to
 * keep, which saves the fill in the next run.
 */
export default async function setup(project) {
  const root = mkdtempSync(join(tmpdir(), "nofluke-pages-"))
  const original = resolve(process.env.NOFLUKE_FILLED ?? join(root, "original"))
  const [shared, unused] = ["shared", "empty"].map((name) => join(root, name))
  const servers = []
  const teardown = async () => {
    await Promise.all(servers.map((server) => server.stop()))
    rmSync(root, { recursive: true, force: true })
  }
  try {
    mkdirSync(unused)
    await fillIfEmpty(original)
    cpSync(original, shared, { recursive: true })
    const token = randomBytes(24).toString("hex")
    servers.push(await serveFilled(shared))
    servers.push(await startServer(unused, { token }))
    const [filled, empty] = servers
    project.provide("pages", { ids: filled.ids, original, filled: filled.url, empty: empty.url, token })
  } catch (error) {
    await teardown()
    throw error
  }
  return teardown
}
