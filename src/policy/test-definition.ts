import * as z from "zod"
import { DURATION } from "../base/duration.ts"
import { nameShape } from "./shapes.ts"

const WAIT = "must be a time such as 90s, 30m or 2h."

function build() {
  const text = z.union(
    [z.string(), z.number(), z.boolean()],
    'must be text. In YAML, text that starts with #, [ or {, or that holds ": ", needs quotes around it.',
  )
  const data = z.record(z.string(), z.unknown())
  const ids = z.union([nameShape, z.array(nameShape)], "must be a list of the ids of rules.")
  const setting = {
    context: data.describe("Trusted values from the host, which rules read as `context`.").optional(),
    system: text.describe("The system prompt.").optional(),
  }
  const step = z.strictObject({
    user: text.describe("A message from the person.").optional(),
    reply: text.describe("A message from the agent to the person.").optional(),
    call: nameShape.describe("The tool that the agent calls.").optional(),
    args: data.describe("The arguments of the call.").optional(),
    result: z.unknown().describe("What the call returns. With no `result` or `error`, it succeeds.").optional(),
    error: text.describe("The call fails with this error.").optional(),
    wait: z.string(WAIT).regex(DURATION, WAIT).describe("Lets time pass, such as 30m.").optional(),
    conversation: z
      .union([z.string().pipe(z.literal("new")), z.strictObject(setting)], "must be `new`, or a map with `context`.")
      .describe("Starts another conversation: `new`, or a map with its own `context` or `system`.")
      .optional(),
  })
  const test = z.strictObject({
    name: z.union([nameShape, z.number()], "must be text."),
    breaks: ids.describe("Exactly the rules that the steps break, or [] when none is broken.").optional(),
    undecided: ids.describe("Exactly the rules that the steps leave undecided.").optional(),
    ...setting,
    steps: z.array(step).min(1),
  })
  return z.array(test).nullable()
}

/** Built when it is first needed, which in the guard is never. */
export const testsShape = z.lazy(build)

export type TestDefinition = NonNullable<z.input<typeof testsShape>>[number]
export type TestStepDefinition = TestDefinition["steps"][number]
