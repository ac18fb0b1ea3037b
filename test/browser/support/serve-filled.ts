// To look at the pages: npm run build && npx jiti test/browser/support/serve-filled.ts FOLDER PORT
import { existsSync, mkdirSync, readdirSync } from "node:fs"
import { join, resolve } from "node:path"
import { fill, IDS, serveFilled } from "./fill.ts"

const [name, port] = process.argv.slice(2)
if (!name || !port) throw new Error("Give a folder and a port.")
const folder = resolve(name)
mkdirSync(folder, { recursive: true })
if (readdirSync(folder).length === 0) await fill(folder)
if (!existsSync(join(folder, IDS))) throw new Error(`${folder} is neither empty nor filled. Name an empty folder.`)

const server = await serveFilled(folder, { port })
console.log(`Serving ${server.url}/ with the ids in ${join(folder, IDS)}`)
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, server.stop)
