export const LAYERS = [
  "intent",
  "tool_choice",
  "arguments",
  "retrieval",
  "citation",
  "guard",
  "tool_execution",
  "reply",
] as const

/** The part of an agent in which something went wrong. */
export type Layer = (typeof LAYERS)[number]
