import { createContext, type ReactNode, use } from "react"
import { Link } from "react-router"
import { common } from "../ui/words.ts"

/** Gives the address of a step of the run that is shown. */
export const StepAddress = createContext<(number: number) => string>(() => "")

export function StepLink({ number }: { number: number | undefined }): ReactNode {
  const addressOf = use(StepAddress)
  if (number === undefined) return null
  return (
    <Link className="link step-link" to={addressOf(number)} replace preventScrollReset>
      {common.step(number)}
    </Link>
  )
}
