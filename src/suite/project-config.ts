import { existsSync } from "node:fs"
import * as z from "zod"
import { subjectIn } from "../base/subject.ts"
import { judgeShape } from "../judge/judge-definition.ts"
import { readDocument } from "../sources/read-document.ts"
import { checkPart, refuseSome } from "./load/check-part.ts"

const USUAL_FILES = ["nofluke.yaml", "nofluke.yml"]

const configShape = z.strictObject({ judge: judgeShape.optional() })

export type ProjectConfig = z.infer<typeof configShape>

/** Reads the named file, or else nofluke.yaml where the command runs, if there is one. */
export async function loadConfig(named?: string): Promise<ProjectConfig> {
  const file = named ?? USUAL_FILES.find(existsSync)
  if (file === undefined) return {}
  const { value, locate } = await readDocument(file)
  refuseSome(checkPart(configShape, value ?? {}, [], subjectIn(value, "the config")), locate)
  return (value ?? {}) as ProjectConfig
}
