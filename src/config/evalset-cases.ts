import { InputError } from "../base/errors.ts"
import { expectedOfInvocations, invocationsIn, textOfContent } from "../transcript/apis/adk.ts"
import { fieldsOf, inEitherCase, presentFields } from "../transcript/values/pick.ts"

/** The cases of an ADK evalset. Nothing for any other document. */
export function evalsetCases(document: unknown, path: string): unknown[] | undefined {
  const listed = inEitherCase(document, "eval_cases")
  const entries = listed ?? document
  if (!Array.isArray(entries) || (listed === undefined && !invocationsIn(fieldsOf(entries[0])))) return undefined
  return entries.map(fieldsOf).map((entry, at) => {
    const invocations = invocationsIn(entry)
    if (!invocations?.length) {
      throw new InputError(
        `${path}  Case ${at + 1} of the evalset has no "conversation". For a simulated user, write a case with \`user\`.`,
      )
    }
    const session = inEitherCase(entry, "session_input") ?? entry.initial_session
    return presentFields({
      id: inEitherCase(entry, "eval_id") ?? entry.name,
      turns: invocations.map((one) => ({ say: textOfContent(inEitherCase(one, "user_content")), verbatim: true })),
      vars: presentFields(fieldsOf(fieldsOf(session).state)),
      expected: expectedOfInvocations(invocations),
    })
  })
}
