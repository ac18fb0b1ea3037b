import { execFile } from "node:child_process"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { POLICY } from "./guard.ts"
import { launch } from "./launch.ts"
import { ROOT, report } from "./measure.ts"

const SAMPLES = 100

/** What the guard adds to a Python agent, early and late in a session, with a local engine and over HTTP. */
export default async function pythonGuard(folder: string): Promise<void> {
  const policy = join(folder, "policy.yaml")
  writeFileSync(policy, POLICY)
  const server = await launch(["serve", "--port", "0", "--store", join(folder, "store"), "--policy", policy])
  try {
    const { stdout } = await promisify(execFile)(
      join(ROOT, ".venv/bin/python"),
      [join(import.meta.dirname, "python-guard.py"), policy, server.url, String(SAMPLES)],
      { env: { ...process.env, PYTHONPATH: join(ROOT, "python/src") } },
    )
    for (const line of stdout.trim().split("\n")) {
      const { way, length, decision, call } = JSON.parse(line)
      const target = way === "HTTP" ? undefined : { text: "under 1,000 µs", met: decision < 1000 }
      report(`${way}: a decision at step ${length}`, `${decision.toFixed(0)} µs`, target)
      report(`${way}: a whole call: decided, run and recorded`, `${call.toFixed(0)} µs`)
    }
  } finally {
    await server.stop()
  }
}
