import { isRecord, parseIfJson } from "../base/json.ts"

const MCP_FIELDS = new Set(["content", "structuredContent", "isError", "_meta"])

/** A tool's result as data: parsed where it is JSON, and taken out of the envelope in which MCP reports a success. */
export function resultData(raw: unknown): unknown {
  const data = parseIfJson(raw)
  if (!isRecord(data) || !Array.isArray(data.content) || data.isError) return data
  if (!Object.keys(data).every((name) => MCP_FIELDS.has(name))) return data
  if (isRecord(data.structuredContent)) return data.structuredContent
  const isText = data.content.length > 0 && data.content.every((block) => block?.type === "text")
  return isText ? parseIfJson(data.content.map(({ text }) => text).join("\n")) : data
}
