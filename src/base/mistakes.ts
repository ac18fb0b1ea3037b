import { InputError } from "./input-error.ts"

export type Path = readonly PropertyKey[]

/** Something wrong at one place of a policy or another document that a user wrote. */
export interface Mistake {
  path: Path
  message: string
}

/** Names the place of a path for the user, such as `refund.policy.yaml:14:5`. */
export type Locate = (path: Path) => string

export function describeMistakes(mistakes: readonly Mistake[], locate: Locate): string[] {
  return mistakes.map(({ path, message }) => `${locate(path)}  ${message}`)
}

/** All mistakes are reported at once, so that mending a file takes one round. */
export function refuseMistakes(mistakes: readonly Mistake[], locate: Locate): void {
  if (mistakes.length > 0) throw new InputError(describeMistakes(mistakes, locate).join("\n"))
}
