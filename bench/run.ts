import { mkdtempSync, rmSync } from "node:fs"
import { cpus, tmpdir } from "node:os"
import { join } from "node:path"

const BENCHMARKS = [
  "start",
  "grade",
  "long-run",
  "eval",
  "python-eval",
  "guard",
  "python-guard",
  "guard-http",
  "serve",
  "coverage",
  "gate",
  "month",
  "pages",
  "postgres",
  "workers",
  "scale",
]
/** These need a model or a registry, and run only by name. */
const BY_NAME = ["judge", "agent", "install"]
const ALL = [...BENCHMARKS, ...BY_NAME]

const chosen = process.argv.length > 2 ? process.argv.slice(2) : BENCHMARKS
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`)
for (const name of chosen) {
  if (!ALL.includes(name)) throw new Error(`There is no benchmark "${name}". Choose from: ${ALL.join(", ")}.`)
  console.log(`\n${name}`)
  const folder = mkdtempSync(join(tmpdir(), "nofluke-bench-"))
  try {
    await (await import(`./${name}.ts`)).default(folder)
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
