import { once } from "node:events"
import { writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { json } from "node:stream/consumers"
import { configFor } from "./contents/config.ts"
import { judgeCompletion } from "./scripted-judge.ts"

/** The scripted judge and the webhook, on a free port of loopback, and a `nofluke.yaml` in `folder` that names them. */
export async function startPeers(folder) {
  const alerts = []
  const server = createServer(async (request, response) => {
    const body = await json(request)
    if (request.url === "/alerts") alerts.push(body)
    const answer = request.url === "/v1/chat/completions" ? judgeCompletion(body) : {}
    response.setHeader("content-type", "application/json").end(JSON.stringify(answer))
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  writeFileSync(join(folder, "nofluke.yaml"), configFor(`http://127.0.0.1:${server.address().port}`))
  return { alerts, stop: () => new Promise((done) => server.close(done).closeAllConnections()) }
}
