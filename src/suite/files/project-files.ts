import { closeSync, fstatSync, openSync, readFileSync, readSync, type Stats } from "node:fs"
import { basename, delimiter, dirname, extname, resolve, sep } from "node:path"
import type { Message } from "../../base/message.ts"
import { PYTHON } from "../../config/read-document.ts"
import { message } from "../../messages/message.ts"
import { SUITE_FILE } from "../load/find-suites.ts"
import { hostedSuite } from "../python/suite-document.ts"
import type { Suite } from "../suite.ts"
import { commandsOf, fileDigest, JAVASCRIPT, pathFromSuite, pathsIn, SCRIPT, sourcesOf } from "./sources.ts"
import { type FileEntry, isCommonFolder, isFile, isSkipped, projectsAround, statOf, walkFiles } from "./walk.ts"

/** Every evaluation reads this much, nearest to the suite first. The other files are known by their times. */
const MOST_READ = { entries: 500, bytes: 4 * 2 ** 20, bytesOfOne: 2 ** 20 }
/** Only `--resume` looks at the rest. */
const MOST_CHECKED = 100_000

/** These count only when some code names them. */
const SETTINGS = /\.(?:policy|goals)\.(?:ya?ml|json|[cm]?[jt]s)$|^nofluke\.(?:ya?ml|json)$/
/** So do these, at the top of a project. Further down they may be an agent's documents. */
const FRONT_MATTER = /^(?:README|CHANGELOG|CONTRIBUTING|LICEN[CS]E)(?:\.(?:md|txt|rst))?$/
const LOG = /(?:^|[/._-])logs?(?:[/._-]|$)/i
const SYSTEM_FOLDER = /^\/(?:dev|proc|sys|usr|etc|bin|lib|run)\b/
const REPORT =
  /^\{\s*"evaluation":\s*"ev-|^<\?xml.*\n<testsuites name="nofluke"|^## nofluke: |^\uFEFFid,case,trial,verdict,|^<!doctype html>[\s\S]*<meta name="nofluke-start"| ev-[0-9a-f]{10}\s*$/i

/** The files that an agent could depend on, as they were when an evaluation began. Times are in ms since 1970. */
export interface Snapshot {
  takenAt: number
  /** The evaluation is known to have been running until then. */
  until: number
  /** By path from the suite's folder. */
  digests: Record<string, string>
  /** The project has more files than were read. */
  partial?: true
  /** The files that are known to be outputs of the evaluation. */
  outputs: string[]
}

/** Nothing says what an agent reads, so all of its project counts, less what is known not to matter. */
export class ProjectFiles {
  readonly snapshot: Snapshot = { takenAt: performance.timeOrigin, until: Date.now(), digests: {}, outputs: [] }
  readonly #suite: Suite
  readonly #file: string
  readonly #store: string
  /** Of the suite's own file, what its trials' keys do not cover. */
  readonly #ownCode: string
  readonly #sources: Set<string>
  readonly #starts: string[]
  readonly #tops: Set<string>
  /** The base names that some code reads or otherwise uses, those that it writes, and those that it adds to. */
  readonly #named = new Set<string>()
  /** Of the named ones, those that it plainly reads. */
  readonly #read = new Set<string>()
  readonly #written = new Set<string>()
  readonly #appended = new Set<string>()

  /** `store` is the path of the store's database, if it is a file. */
  static async of(suite: Suite, store: string): Promise<ProjectFiles> {
    if (PYTHON.test(suite.file) && isFile(suite.file))
      return new ProjectFiles(suite, store, hostedSuite(suite.file)?.code ?? readFileSync(suite.file, "utf8"))
    if (!JAVASCRIPT.test(suite.file)) return new ProjectFiles(suite, store, "")
    const source = readFileSync(suite.file, "utf8")
    const isSmall = source.length <= MOST_READ.bytesOfOne
    return new ProjectFiles(suite, store, isSmall ? (await import("./shared-code.ts")).sharedCode(source) : source)
  }

  private constructor(suite: Suite, store: string, ownCode: string) {
    this.#store = resolve(store)
    this.#suite = suite
    this.#file = resolve(suite.file)
    this.#ownCode = ownCode
    this.#sources = new Set(sourcesOf(suite))
    this.#tops = new Set([dirname(this.#file), process.cwd(), ...projectsAround(dirname(this.#file))])
    this.#starts = this.#findStarts()
    const read: [FileEntry, Buffer][] = []
    let [entries, bytes] = [-this.#sources.size, 0]
    for (const entry of walkFiles(this.#starts)) {
      if (++entries > MOST_READ.entries || bytes > MOST_READ.bytes) {
        this.snapshot.partial = true
        break
      }
      if (entry.stats.isDirectory()) continue
      const content = this.#contentOf(entry)
      bytes += content.length
      read.push([entry, content])
      if (SCRIPT.test(entry.path) && !SUITE_FILE.test(entry.path)) this.#noteMentions(content)
    }
    const streams = [1, 2].map((descriptor) => fstatSync(descriptor))
    for (const [entry, content] of read) {
      const name = pathFromSuite(entry.path, suite)
      if (streams.some(({ dev, ino }) => dev === entry.stats.dev && ino === entry.stats.ino))
        this.snapshot.outputs.push(name)
      else if (this.#matters(entry, content)) this.snapshot.digests[name] = this.#fileDigest(entry, content)
    }
  }

  /** Says how the files differ from an earlier snapshot. With no change, gives what that evaluation wrote. */
  changeSince(earlier: Snapshot, wasInterrupted: boolean): { change: Message } | { outputs: string[] } {
    const outputs: string[] = []
    const isOutput = ({ path, stats }: FileEntry, name: string): boolean => {
      if (SCRIPT.test(path) || /^\.env/.test(basename(path))) return false
      const wasMade =
        stats.birthtimeMs >= earlier.takenAt &&
        stats.birthtimeMs <= earlier.until &&
        !Object.hasOwn(earlier.digests, name)
      const isKnown = wasMade || earlier.outputs.includes(name)
      const isRead = this.#read.has(basename(path))
      // Nothing says when an interrupted evaluation last wrote, so a likely name is not enough for a later change.
      const isOne =
        stats.mtimeMs <= earlier.until
          ? isKnown || (!isRead && (LOG.test(name) || this.#written.has(basename(path))))
          : wasInterrupted && isKnown && !isRead
      if (isOne) outputs.push(name)
      return isOne
    }
    for (const [name, digest] of Object.entries(earlier.digests)) {
      if (this.snapshot.digests[name] === digest || this.snapshot.outputs.includes(name)) continue
      const path = resolve(dirname(this.#file), name)
      const stats = statOf(path)
      if (!stats?.isFile()) return { change: message("resume_file_removed", { file: name }) }
      const entry = { path, stats }
      if (this.#fileDigest(entry, this.#contentOf(entry)) !== digest && !isOutput(entry, name))
        return { change: message("resume_file_changed", { file: name }) }
    }
    const isNewer = ({ ctimeMs }: Stats): boolean => ctimeMs > earlier.takenAt
    /** Folders that changed, less those in which a newer entry explains that. */
    const shrunk = new Set<string>()
    let entries = 0
    for (const entry of walkFiles(this.#starts)) {
      const { path, stats } = entry
      if (++entries > MOST_CHECKED) return { change: message("resume_too_many_files", { limit: MOST_CHECKED }) }
      if (earlier.partial && !isNewer(stats)) continue
      shrunk.delete(dirname(path))
      const name = pathFromSuite(path, this.#suite)
      if (stats.isDirectory()) {
        if (earlier.partial && stats.ctimeMs > earlier.until && !this.#starts.includes(path)) shrunk.add(path)
      } else if (!Object.hasOwn(earlier.digests, name) && !this.snapshot.outputs.includes(name)) {
        if (this.#matters(entry, this.#contentOf(entry)) && !isOutput(entry, name))
          return { change: message(earlier.partial ? "resume_file_changed" : "resume_file_new", { file: name }) }
      }
    }
    const [folder] = shrunk
    return folder
      ? { change: message("resume_folder_changed", { folder: pathFromSuite(folder, this.#suite) }) }
      : { outputs }
  }

  /** The sources, the places outside that they or a command name, and the folders of the project. */
  #findStarts(): string[] {
    const folder = dirname(this.#file)
    const folders = [folder]
    const named: string[] = []
    for (const [, { command, cwd = ".", env = {} }] of commandsOf(this.#suite)) {
      const base = resolve(folder, cwd)
      const words = [command].flat().flatMap((word) => word.split(/[\s"'=]+/))
      const paths = [...words, ...Object.values(env).flatMap((value) => String(value).split(delimiter))]
      for (const path of paths) this.#named.add(basename(path))
      named.push(...paths.filter(leadsOutside).map((path) => resolve(base, path)))
      const onPath = (process.env.PATH ?? "").split(delimiter).map((bin) => resolve(bin, words[0] ?? ""))
      named.push(...onPath.filter(isFile).slice(0, 1))
      folders.push(base)
    }
    const readBy = (code: string, base: string): string[] =>
      pathsIn(code).flatMap(({ path, use }) =>
        use !== "write" && use !== "append" && isOutOfTheWay(path) ? [resolve(base, path), resolve(path)] : [],
      )
    for (const source of this.#sources) {
      named.push(...readBy(source === this.#file ? this.#ownCode : readFileSync(source, "utf8"), dirname(source)))
      if (source !== this.#file) folders.push(dirname(source))
    }
    // A function that is written out in the suite is no part of its shared code.
    const functions = [...this.#suite.agents.values()].filter((agent) => typeof agent === "function").join("\n")
    named.push(...readBy(functions, folder))
    this.#noteMentions(`${this.#ownCode}\n${functions}`)
    // A project may itself lie in such a folder, as in /usr/src/app.
    const homes = [folder, process.cwd()].filter((home) => !isCommonFolder(home))
    const isSystemFile = (path: string): boolean =>
      SYSTEM_FOLDER.test(path) && !homes.some((home) => path.startsWith(home + sep))
    const outside = named.filter((path) => !isSystemFile(path) && !isCommonFolder(path) && statOf(path))
    const [files, more] = [outside.filter(isFile), outside.filter((path) => !isFile(path))]
    return [
      ...new Set([...this.#sources, ...files, ...folders, process.cwd(), ...folders.flatMap(projectsAround), ...more]),
    ]
  }

  #noteMentions(code: Buffer | string): void {
    const kinds = { read: this.#named, write: this.#written, append: this.#appended }
    for (const { path, use } of pathsIn(code.toString())) {
      kinds[use ?? "read"].add(basename(path))
      if (use === "read") this.#read.add(basename(path))
    }
  }

  #matters({ path, stats }: FileEntry, content: Buffer): boolean {
    if (this.#sources.has(path)) return true
    if (path.replace(/-(?:wal|shm|journal)$/, "") === this.#store) return false
    const name = basename(path)
    const isSuites = SUITE_FILE.test(name) || this.#suite.dataFiles.some((file) => resolve(file) === path)
    const isAtTop = this.#tops.has(dirname(path))
    // Code that names a folder may read all that is in it.
    const isLog = name.endsWith(".log") && (isAtTop || !this.#named.has(basename(dirname(path))))
    if (isSuites || SETTINGS.test(name) || (isAtTop && FRONT_MATTER.test(name)) || isLog || this.#appended.has(name))
      return this.#named.has(name)
    // A shell or `tee` makes an empty file for output that is yet to come.
    return SCRIPT.test(name) || (stats.size > 0 && !REPORT.test(content.toString()))
  }

  /** Of a large file, only its start. */
  #contentOf({ path, stats }: FileEntry): Buffer {
    if (path === this.#file) return Buffer.from(this.#ownCode)
    try {
      if (stats.size <= MOST_READ.bytesOfOne) return readFileSync(path)
      const [start, descriptor] = [Buffer.alloc(4096), openSync(path, "r")]
      readSync(descriptor, start)
      closeSync(descriptor)
      return start
    } catch {
      return Buffer.alloc(0) // The agent cannot read it either.
    }
  }

  #fileDigest({ path, stats: { size, mtimeMs } }: FileEntry, content: Buffer): string {
    return size > MOST_READ.bytesOfOne && path !== this.#file ? `${size}@${mtimeMs}` : fileDigest(content)
  }
}

/** Whether a walk of the project would miss it. A skipped folder is never taken in whole. */
function isOutOfTheWay(path: string): boolean {
  return leadsOutside(path) || (isSkipped(dirname(path)) && extname(path) !== "")
}

function leadsOutside(path: string): boolean {
  return /^(?:\.\.\/[^/]|\/[^/]+\/[^/])/.test(path)
}
