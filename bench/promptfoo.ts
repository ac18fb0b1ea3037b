import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { measure, type Usage } from "./measure.ts"
import { peer } from "./peers.ts"

const PROVIDER = `export default class {
  id = () => "instant"
  callApi = async (input) => ({ output: \`The answer to "\${input}" is ready.\` })
}`

/** The same cases, agent and checks in promptfoo, which stores its results too. */
export function promptfooUsage(folder: string, cases: readonly { input: string; vars: object }[]): Usage | undefined {
  const entry = peer("BENCH_PROMPTFOO")
  if (!entry) return undefined
  const assert = [
    { type: "contains", value: "{{ topic }}" },
    { type: "regex", value: "is ready\\.$" },
    { type: "javascript", value: "output.length < 200" },
  ]
  const tests = cases.map(({ input, vars }) => ({ vars: { input, ...vars } }))
  const config = { prompts: ["{{ input }}"], providers: ["file://provider.mjs"], defaultTest: { assert }, tests }
  writeFileSync(join(folder, "provider.mjs"), PROVIDER)
  writeFileSync(join(folder, "promptfooconfig.json"), JSON.stringify(config))
  const off = ["TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION"].map((name) => [`PROMPTFOO_DISABLE_${name}`, "1"])
  const env = { ...Object.fromEntries(off), PROMPTFOO_CONFIG_DIR: join(folder, "promptfoo") }
  const usage = measure(
    [entry, "eval", "--no-cache", "--no-table", "--no-progress-bar"],
    folder,
    env,
    process.env.BENCH_PROMPTFOO_NODE,
  )
  if (!new RegExp(`${cases.length.toLocaleString("en-US").replace(",", ",?")}\\D{0,10} passed`).test(usage.stdout))
    throw new Error(`promptfoo did not pass every case:\n${usage.stdout.slice(-2000)}`)
  return usage
}
