import { execFile } from "node:child_process"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { expect, test } from "vitest"
import { parse } from "yaml"
import { ROOT, workspace } from "../support/cli.ts"
import { live, POLICY, REFUND } from "../support/monitored.ts"
import { serve } from "../support/server.ts"
import { KEY } from "../support/stores.ts"
import { worker } from "./support.ts"

const read = (file) => readFileSync(join(ROOT, file), "utf8")

test("outside any container, the Compose file's commands grade a run and pass the image's health check", async () => {
  const { services } = parse(read("compose.yaml"), { merge: true })
  const place = workspace({ "p.json": POLICY, "nofluke.yaml": "monitor: { policy: p.json }" })
  const values = { NOFLUKE_STORE: place.store, NOFLUKE_KEY: KEY, NOFLUKE_TOKEN: "t".repeat(24) }
  const here = ({ command: [, ...args], environment }) => ({
    args: args.map((word) => ({ 4318: "0", "0.0.0.0": "127.0.0.1" })[word] ?? word),
    env: Object.fromEntries(Object.keys(environment).map((name) => [name, values[name]])),
  })
  const [serving, working] = [here(services.server), here(services.worker)]
  const server = await serve(serving.args, { place, env: serving.env })
  const grader = await worker(place, working.args, working.env)
  await server.send(live({ calls: [REFUND] }).request)
  expect(await server.runs()).toMatchObject([{ process: { status: "fail" } }])

  const [program, flag, script] = JSON.parse(/HEALTHCHECK[^[]*(.*)/.exec(read("Dockerfile"))[1])
  const check = (url) => promisify(execFile)(program, [flag, script.replace("http://127.0.0.1:4318", url)])
  await Promise.all([server.url, /answered on (\S+)/.exec(grader.log())[1]].map(check))
  await server.stop()
  await expect(check(server.url)).rejects.toMatchObject({ code: 1 })
})
