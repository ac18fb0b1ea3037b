import { isRecord } from "../base/json.ts"

/** A JSON object in a reply. Keys count in any letter case. */
export interface Piece {
  start: number
  end: number
  fields: Record<string, unknown>
  /** More than one where the key is repeated or nested. */
  verdicts: string[]
}

const THINKING = /<(\/?)(?:think|thinking|thought|reasoning)>|\[(\/?)think\]/gi
const VERDICT_KEY = /(?<!\\)"verdict"\s*:\s*(?:"([^"]*)"|([\w.]+))(?=\s*(?:,?\s*\}|,\s*"))/gi

/**
 * The reply after its thinking, or nothing if that never ends. Some chat templates open the block themselves, so the
 * reply may hold only its end. A tag that a JSON object mentions is none.
 */
export function afterThinking(text: string): string | undefined {
  const objects = objectsIn(text).filter(({ start, end }) => parsed(text.slice(start, end)))
  const last = [...text.matchAll(THINKING)].findLast(
    ({ index }) => !objects.some(({ start, end }) => start < index && index < end),
  )
  if (!last) return text
  return (last[1] ?? last[2]) === "/" ? text.slice(last.index + last[0].length) : undefined
}

/** The outermost objects, in prose or in fences. One inside a string, or inside an unclosed object, is not among them. */
export function objectsIn(text: string): Piece[] {
  const pieces: Piece[] = []
  let [depth, start, inString] = [0, 0, false]
  for (let at = 0; at < text.length; at++) {
    const character = text[at]
    if (inString) {
      if (character === "\\") at++
      else inString = character !== '"'
    } else if (character === "{" && (depth > 0 || /^\s*"/.test(text.slice(at + 1, at + 100)))) {
      if (depth++ === 0) start = at
    } else if (depth > 0 && character === '"') inString = true
    else if (depth > 0 && character === "}" && --depth === 0) {
      const json = text.slice(start, at + 1)
      const verdicts = [...json.matchAll(VERDICT_KEY)].map((match) => match[1] ?? match[2] ?? "")
      pieces.push({ start, end: at + 1, fields: parsed(json) ?? salvaged(json), verdicts })
    }
  }
  return pieces
}

function parsed(json: string): Piece["fields"] | undefined {
  try {
    const value = JSON.parse(json.replace(/[\r\n\t]/g, " "))
    return isRecord(value)
      ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key.toLowerCase(), inner]))
      : undefined
  } catch {
    return undefined
  }
}

/** A model that is held to no schema leaves trailing commas, and quotes in its reason unescaped. */
function salvaged(json: string): Piece["fields"] {
  const field = (pattern: RegExp): string | undefined => pattern.exec(json)?.[1]
  return {
    reason: field(/"reason"\s*:\s*"(.*?)"\s*(?:,\s*"(?:steps|intent|verdict)"|,?\s*\}$)/is),
    steps: field(/"steps"\s*:\s*\[([^\]]*)/i),
    intent: field(/"intent"\s*:\s*"([^"]*)/i),
  }
}
