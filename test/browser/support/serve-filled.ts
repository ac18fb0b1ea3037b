// To look at the pages: npm run build && npx jiti test/browser/support/serve-filled.ts FOLDER PORT
import { resolve } from "node:path"
import { fillIfEmpty, serveFilled } from "./fill.ts"

const [name, port] = process.argv.slice(2)
if (!name || !port) throw new Error("Give a folder and a port.")
const folder = resolve(name)
await fillIfEmpty(folder)
const server = await serveFilled(folder, { port })
console.log(`Serving ${server.url}/ from ${folder}, whose ids.json names what it holds.`)
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, server.stop)
