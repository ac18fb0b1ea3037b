import { spawnSync } from "node:child_process"
import { join } from "node:path"
import { expect, test } from "vitest"
import { ROOT, workspace } from "./support/cli.ts"

test("the import check refuses an upward import, and I/O in a pure folder", () => {
  const { folder } = workspace({
    "policy/a.ts": 'import "../run/b.ts"\nawait import("../store/c.ts")',
    "run/b.ts": 'import fs from "node:fs"',
  })
  const jiti = join(ROOT, "node_modules/jiti/lib/jiti-cli.mjs")
  const { status, stdout } = spawnSync(process.execPath, [jiti, join(ROOT, "scripts/check-imports.ts"), folder], {
    encoding: "utf8",
  })
  expect([status, ...stdout.trim().split("\n")]).toEqual([
    1,
    expect.stringContaining("may not import store"),
    expect.stringContaining("node:fs"),
  ])
})
