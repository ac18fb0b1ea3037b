import { json } from "node:stream/consumers"
import { drivers } from "./drivers.ts"
import { world } from "./world.ts"

const { driver, session: savedSession, ...turn } = await json(process.stdin)
const { guard, tools, ran } = world()
const session = guard.restore(savedSession)
let shown = ""
await drivers[driver]({ ...turn, session, tools, show: (text) => (shown += text) })
console.log(JSON.stringify({ ran, shown, session }))
