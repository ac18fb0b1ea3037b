import { once } from "node:events"
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { buffer } from "node:stream/consumers"
import { onTestFinished } from "vitest"
import { FIXTURES } from "../support/python-agents.ts"

/** Stands before the server, and keeps what an exporter sends to it. */
export async function recorder(server) {
  const bodies = []
  const relay = createServer(async (request, response) => {
    const body = await buffer(request)
    bodies.push(body)
    const headers = { "content-type": request.headers["content-type"] }
    const answer = await server.post(request.url, body, headers)
    response.writeHead(answer.status, headers).end(Buffer.from(await answer.arrayBuffer()))
  })
  await once(relay.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => relay.close().closeAllConnections())

  function save(name, truth) {
    const folder = join(FIXTURES, name)
    rmSync(folder, { recursive: true, force: true })
    mkdirSync(folder, { recursive: true })
    const files = bodies.map((_, at) => `${String(at + 1).padStart(2, "0")}.pb`)
    for (const [at, file] of files.entries()) writeFileSync(join(folder, file), withoutFolders(bodies[at]))
    const whole = {
      recordedWith: "RECORD=1 npm run test:python -- otlp-agents",
      requirements: readFileSync(join(import.meta.dirname, "requirements.txt"), "utf8")
        .trim()
        .split("\n"),
      edited: "Folders in stack traces are overwritten with x.",
      ...truth,
      requestsInArrivalOrder: files,
    }
    writeFileSync(join(folder, "truth.json"), `${JSON.stringify(whole, null, 1)}\n`)
  }
  return { url: `http://127.0.0.1:${relay.address().port}`, save }
}

/** Byte for byte, since protobuf states the length of each field. */
function withoutFolders(body) {
  const text = body.toString("latin1").replace(/(?<=File ")[^"\n]+(?=\/)/g, (folder) => "x".repeat(folder.length))
  return Buffer.from(text, "latin1")
}
