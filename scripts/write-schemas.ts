import { mkdirSync, writeFileSync } from "node:fs"
import { policyJsonSchema } from "../src/policy/editor-schema.ts"

mkdirSync("schema", { recursive: true })
writeFileSync("schema/policy.schema.json", `${JSON.stringify(policyJsonSchema(), null, 2)}\n`)
