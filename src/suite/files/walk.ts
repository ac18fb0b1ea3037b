import { type Dir, existsSync, opendirSync, realpathSync, type Stats, statSync } from "node:fs"
import { homedir, tmpdir } from "node:os"
import { dirname, join, resolve } from "node:path"

/** Installed packages, which lock files stand for, and what tools keep for themselves. */
const SKIPPED =
  /^(?:\.(?:git|hg|svn|nofluke|venv|tox|cache|next|turbo|idea|vscode|DS_Store|\w+_cache|nyc_output)|node_modules|venv|__pycache__|coverage|.*(?:\.(?:sw[op]|pyc|tsbuildinfo)|~))$/

const PROJECT_FILES = ["package.json", "pyproject.toml", "requirements.txt", "go.mod", "Cargo.toml"]

export interface Entry {
  path: string
  stats: Stats
}

/** A folder that holds many projects. */
export function isCommonFolder(folder: string): boolean {
  return folder === dirname(folder) || folder === homedir() || folder === tmpdir()
}

/** The folders above this one that begin a project, nearest first, up to the root of its repository. */
export function projectsAround(start: string): string[] {
  const found: string[] = []
  for (let folder = resolve(start); !isCommonFolder(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return [...found, folder]
    if (PROJECT_FILES.some((name) => existsSync(join(folder, name)))) found.push(folder)
  }
  return found
}

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path)
  } catch {
    return undefined
  }
}

/** Each of these files, and each file and folder under these folders, once. The shallow ones of a folder come first. */
export function* walk(starts: readonly string[]): Generator<Entry> {
  const [seen, opened] = [new Set<string>(), new Set<string>()]
  for (const start of starts) {
    const folders: string[] = []
    function* visit(path: string, mayEnter: boolean): Generator<Entry> {
      const stats = seen.has(path) ? undefined : statOf(path)
      if (stats?.isDirectory()) {
        if (!mayEnter || (path !== start && existsSync(join(path, "pyvenv.cfg")))) return
        const real = realpathSync(path)
        if (opened.has(real)) return
        opened.add(real)
        folders.push(path)
      } else if (!stats?.isFile()) return
      seen.add(path)
      yield { path, stats }
    }
    yield* visit(start, true)
    for (const folder of folders)
      for (const name of namesIn(folder))
        if (!SKIPPED.test(name)) yield* visit(join(folder, name), !isCommonFolder(folder))
  }
}

/** A few at a time, as a folder may hold millions. */
function* namesIn(folder: string): Generator<string> {
  let open: Dir
  try {
    open = opendirSync(folder)
  } catch {
    return // The agent cannot list it either.
  }
  try {
    for (let entry = open.readSync(); entry; entry = open.readSync()) yield entry.name
  } finally {
    open.closeSync()
  }
}
