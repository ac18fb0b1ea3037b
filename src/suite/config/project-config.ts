import { existsSync } from "node:fs"
import { dirname, isAbsolute, join } from "node:path"
import * as z from "zod"
import { isRecord } from "../../base/json.ts"
import type { Locate } from "../../base/mistakes.ts"
import { subjectIn } from "../../base/subject.ts"
import { judgeShape } from "../../judge/judge-definition.ts"
import { readDocument } from "../../sources/read-document.ts"
import { checkPart, refuseSome } from "../load/check-part.ts"
import { monitorShape } from "./monitor-definition.ts"

const USUAL_FILES = ["nofluke.yaml", "nofluke.yml"]
const SECTIONS = ["judge", "monitor", "signals", "alerts", "goals"]

const configShape = z.strictObject({
  $schema: z.string().optional(),
  judge: judgeShape.optional(),
  monitor: monitorShape.optional(),
})

export interface ProjectConfig extends z.infer<typeof configShape> {
  locate: Locate
}

/** Reads the named file, or else nofluke.yaml where the command runs. The paths in it come back ready to open. */
export async function loadConfig(named?: string): Promise<ProjectConfig> {
  const file = named ?? USUAL_FILES.find(existsSync)
  if (file === undefined) return { locate: () => "nofluke.yaml" }
  const { value: written, locate } = await readDocument(file)
  const value = withoutEmpty(written ?? {}, 3)
  refuseSome(checkPart(configShape, value, [], subjectIn(value, "the config")), locate)
  const { judge, monitor } = value as ProjectConfig
  const beside = (path?: string): string | undefined => (!path || isAbsolute(path) ? path : join(dirname(file), path))
  return {
    judge,
    monitor: monitor && { ...monitor, policy: beside(monitor.policy), prices: beside(monitor.prices) },
    locate,
  }
}

/** A section whose entries were commented out is left with no value. */
function withoutEmpty(value: unknown, depth: number): unknown {
  if (depth === 0 || !isRecord(value)) return value
  const filled = Object.entries(value).filter(([key, inner]) => inner !== null || !SECTIONS.includes(key))
  return Object.fromEntries(filled.map(([key, inner]) => [key, withoutEmpty(inner, depth - 1)]))
}

/** The JSON Schema that editors use to complete and check nofluke.yaml. */
export function configJsonSchema(): object {
  return {
    title: "nofluke config",
    ...z.toJSONSchema(configShape, { target: "draft-7", unrepresentable: "any", reused: "ref" }),
  }
}
