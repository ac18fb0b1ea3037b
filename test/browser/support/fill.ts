import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fillEvaluations } from "./fill-evaluations.ts"
import { fillProduction } from "./fill-production.ts"
import { startPeers } from "./peers.ts"
import { ROOT, startServer } from "./start-server.ts"

const IDS = "ids.json"

/**
 * Makes `folder` a project whose store has something for every page, through the built CLI and server. Gives
 * `{ evaluations, runs, captures, incidents }`, each a map from names to ids, and keeps that in `ids.json`.
 */
export async function fill(folder) {
  cpSync(join(import.meta.dirname, "project"), folder, { recursive: true })
  cpSync(join(ROOT, "examples/refund"), join(folder, "refund"), { recursive: true })
  const peers = await startPeers(folder)
  try {
    // Both are awaited even if one fails, so that no process outlives the fill.
    const parts = [fillEvaluations(folder), fillProduction(folder, peers)]
    await Promise.allSettled(parts)
    const [evaluations, production] = await Promise.all(parts)
    const ids = { evaluations, ...production }
    writeFileSync(join(folder, IDS), `${JSON.stringify(ids, null, 2)}\n`)
    return ids
  } finally {
    await peers.stop()
  }
}

export async function fillIfEmpty(folder) {
  mkdirSync(folder, { recursive: true })
  if (readdirSync(folder).length === 0) await fill(folder)
  if (!existsSync(join(folder, IDS))) throw new Error(`${folder} is neither empty nor filled. Name an empty folder.`)
}

/** Serves a folder that was filled, with its scripted judge and its webhook. `alerts` are those sent since. */
export async function serveFilled(folder, options) {
  const peers = await startPeers(folder)
  try {
    const server = await startServer(folder, options)
    const ids = JSON.parse(readFileSync(join(folder, IDS), "utf8"))
    return { ...server, folder, ids, alerts: peers.alerts, stop: () => server.stop().then(peers.stop) }
  } catch (error) {
    await peers.stop()
    throw error
  }
}
