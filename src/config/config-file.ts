import { existsSync } from "node:fs"

const USUAL_FILES = ["nofluke.yaml", "nofluke.yml"]

/** The named file, or else the usual one where the command runs. Looking for it loads no parser. */
export function configFile(named?: string): string | undefined {
  return named ?? USUAL_FILES.find(existsSync)
}
