import type * as z from "zod"
import { InputError, messageOf } from "../../base/errors.ts"
import { copyJson, isRecord } from "../../base/json.ts"
import type { Message } from "../../base/message.ts"
import { type Locate, type Mistake, mistakeOf, type Path, type Subject, subjectIn } from "../../base/mistakes.ts"
import { besideFile, readDocument, type UserDocument } from "../../config/read-document.ts"
import { checkPart, refuseSome } from "../../config/shapes.ts"
import { message, worded } from "../../messages/message.ts"
import { commandAgentShape, httpAgentShape, modelAgentShape } from "../agents/definition.ts"
import { type CaseDefinition, caseShape, type SuiteDefinition, suiteShape } from "../definition.ts"
import { readSuiteDocument } from "../python/suite-document.ts"
import { toolShape } from "../tools.ts"
import { isRealWorld, type RealWorld, realWorldShape } from "../world.ts"

/** A suite whose shape is right, with the files that it names read in. */
export interface SuiteDocument {
  definition: Omit<SuiteDefinition, "cases" | "world"> & { cases: CaseDefinition[]; world: Record<string, unknown> }
  /** With one, the definition's `world` is its seed. */
  realWorld?: RealWorld
  /** The files of its cases and its world. */
  files: string[]
  warnings: Message[]
  locate: Locate
  subject: Subject
}

const AGENT_SHAPES: [key: string, shape: z.ZodType][] = [
  ["command", commandAgentShape],
  ["url", httpAgentShape],
  ["model", modelAgentShape],
]

/** A suite for `replay` needs no cases, as stored runs take their place. */
export async function readSuite(file: string, read?: UserDocument, forReplay = false): Promise<SuiteDocument> {
  const document = read ?? (await readSuiteDocument(file))
  if (!isRecord(document.value)) {
    throw new InputError(`${file}  is not a suite. A suite is a map with \`agents\`, \`cases\` and \`goals\`.`)
  }
  const written: Record<string, unknown> = { ...(forReplay && { cases: [] }), ...document.value }
  const subject = subjectIn(written, "the suite")
  let { locate } = document
  const realWorld = isRealWorld(written.world) ? written.world : undefined
  if (realWorld) {
    refuseSome(checkPart(realWorldShape, realWorld, ["world"], subject), locate)
    written.world = realWorld.seed
  }
  const mistakes = checkPart(suiteShape, written, [], subject)

  const entries: unknown[] = [written.cases].flat()
  const files = [...entries, written.world].flatMap((path) => (typeof path === "string" ? besideFile(file, path) : []))
  const warnings: Message[] = []
  if (mistakes.length === 0 && entries.some((entry) => typeof entry === "string")) {
    const cases = await gatherCases(file, entries, written.encoding as string | undefined, document.locate, warnings)
    written.cases = cases.map(({ value }) => value)
    locate = (path) => (path[0] === "cases" && cases[Number(path[1])]?.locate(path.slice(2))) || document.locate(path)
  }
  if (mistakes.length === 0 && typeof written.world === "string") {
    const path = besideFile(file, written.world)
    written.world = (await readDocument(path)).value
    if (!isRecord(written.world)) throw new InputError(`${path}  A world must be a map of keys and values.`)
  }
  written.world ??= {}
  refuseSome([...mistakes, ...checkEntries(written, subject, forReplay)], locate)
  return { definition: written as SuiteDocument["definition"], realWorld, files, warnings, locate, subject }
}

/** Puts the cases of each file in its place in the list. */
async function gatherCases(
  file: string,
  entries: readonly unknown[],
  encoding: string | undefined,
  locate: Locate,
  warnings: Message[],
): Promise<UserDocument[]> {
  const { readCases } = await import("../../config/case-file.ts")
  const gathered: UserDocument[] = []
  for (const [at, entry] of entries.entries()) {
    const read = typeof entry === "string" && (await readCases(besideFile(file, entry), { encoding }))
    if (!read) gathered.push({ value: entry, locate: (inner) => locate(["cases", at, ...inner]) })
    else {
      warnings.push(...(read.warnings ?? []))
      for (const [index, value] of read.cases.entries())
        gathered.push({ value, locate: (inner) => read.locate([index, ...inner]) })
    }
  }
  return gathered
}

function checkEntries(suite: Record<string, unknown>, subject: Subject, forReplay: boolean): Mistake[] {
  const { tools, agents, cases } = suite
  const mistake = (path: Path, reason: Message): Mistake[] => [mistakeOf(path, subject(path), worded(reason))]
  const entries = (section: unknown): [string, unknown][] =>
    Object.entries(isRecord(section) ? section : {}).filter(([, value]) => typeof value !== "function")
  const checkData = (holder: unknown, path: Path): Mistake[] =>
    ["world", "vars", "context", "expected", "recorded", "stubs"].flatMap((key) => {
      try {
        if (isRecord(holder)) copyJson(holder[key])
        return []
      } catch (error) {
        return mistake([...path, key], message("mistake_not_storable", { words: messageOf(error) }))
      }
    })
  return [
    checkData(suite, []),
    entries(tools).flatMap(([name, tool]) => checkPart(toolShape, tool, ["tools", name], subject)),
    isRecord(agents) && Object.keys(agents).length === 0 ? mistake(["agents"], message("mistake_no_agents")) : [],
    entries(agents).flatMap(([name, agent]) => {
      const shape = AGENT_SHAPES.find(([key]) => isRecord(agent) && key in agent)?.[1]
      const path = ["agents", name]
      return shape ? checkPart(shape, agent, path, subject) : mistake(path, message("must_be_agent"))
    }),
    Array.isArray(cases) && cases.length === 0 && !forReplay ? mistake(["cases"], message("mistake_no_cases")) : [],
    (Array.isArray(cases) ? cases : []).flatMap((one, at) => [
      ...checkPart(caseShape, one, ["cases", at], subject),
      ...checkData(one, ["cases", at]),
    ]),
  ].flat()
}
