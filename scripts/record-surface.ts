import { readFileSync, writeFileSync } from "node:fs"
import { publicSurface, SURFACE_FILE } from "./public-surface.ts"

// It only ever adds, so that running it cannot hide a removal.
const recorded = readFileSync(SURFACE_FILE, "utf8").split("\n").filter(Boolean)
writeFileSync(SURFACE_FILE, `${[...new Set([...recorded, ...(await publicSurface())])].sort().join("\n")}\n`)
