import { execFileSync } from "node:child_process"
import { build } from "tsdown"

/** The commands and the pages are tested as users get them: built, in a process of their own. */
export default async function setup() {
  await build({ dts: false, clean: false, logLevel: "error" })
  // Vitest sets NODE_ENV to "test", which would give React's development build.
  const env = { ...process.env, NODE_ENV: "production" }
  execFileSync(process.execPath, ["node_modules/vite/bin/vite.js", "build", "web"], { env, stdio: "inherit" })
}
