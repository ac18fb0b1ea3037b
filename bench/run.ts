import { mkdtempSync, rmSync } from "node:fs"
import { cpus, tmpdir } from "node:os"
import { join } from "node:path"

const BENCHMARKS = ["grade", "long-run", "eval", "guard", "serve", "coverage", "month", "pages", "postgres", "workers"]
/** These need a model, and run only by name. */
const WITH_A_MODEL = ["judge", "agent"]
const ALL = [...BENCHMARKS, ...WITH_A_MODEL]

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
