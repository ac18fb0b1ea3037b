import { join } from "node:path"
import { build } from "tsdown"
import ts from "typescript"
import { expect, test } from "vitest"
import { fieldComments } from "../../scripts/field-comments.ts"
import { ROOT, workspace } from "../support/cli.ts"

const USE = `import type { Grade } from "./out/grade.js"
declare const grade: Grade
grade.cause
grade.process.findings[0].step
`

test("the published types keep the comments on their fields, also those of a schema from another file", async () => {
  const { folder } = workspace({ "use.ts": USE })
  const outDir = join(folder, "out")
  const options = { config: false, entry: "src/run/grade.ts", dts: true, fixedExtension: false, logLevel: "error" }
  await build({ ...options, outDir, plugins: [fieldComments()] })

  const paths = { zod: [join(ROOT, "node_modules/zod/index.d.ts")] }
  const program = ts.createProgram([join(folder, "use.ts")], { strict: true, types: [], paths })
  const checker = program.getTypeChecker()
  const uses = program.getSourceFile(join(folder, "use.ts")).statements.filter(ts.isExpressionStatement)
  const shown = uses.map(({ expression }) => checker.getSymbolAtLocation(expression).getDocumentationComment(checker))
  expect(shown.map(ts.displayPartsToString)).toEqual([
    expect.stringContaining("Present when the outcome failed"),
    expect.stringContaining("The step's id."),
  ])
})
