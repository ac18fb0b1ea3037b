import type { UseQueryResult } from "@tanstack/react-query"
import type { ReactNode } from "react"
import { useAccess } from "../app/access.ts"
import { adviceFor } from "../app/advice.ts"
import { w as app } from "../app/words.ts"
import { CopyButton } from "./copy.tsx"
import { Mark, type Tone } from "./verdict.tsx"
import { common } from "./words.ts"

interface EmptyProps {
  title: string
  help?: string
  /** What to run next. */
  commands?: string[]
  /** It is all that the page shows. */
  whole?: boolean
  children?: ReactNode
}

export function Empty({ title, help, commands = [], whole, children }: EmptyProps): ReactNode {
  const Heading = whole ? "h1" : "h2"
  return (
    <div className="empty">
      <Heading>{title}</Heading>
      {help && <p className="muted">{help}</p>}
      <Commands commands={commands} />
      {children}
    </div>
  )
}

/** Write them for an open server: they are fitted here to the project and to its tokens. */
export function Commands({ commands: written }: { commands: readonly string[] }): ReactNode {
  const { commands, makesToken } = adviceFor(written, useAccess())
  return (
    <>
      {commands.map((command) => (
        <Command key={command} command={command} />
      ))}
      {makesToken && <p className="muted">{app.putToken}</p>}
    </>
  )
}

function Command({ command }: { command: string }): ReactNode {
  return (
    <div className="command">
      <code>{command}</code>
      <CopyButton text={command} small />
    </div>
  )
}

/** `alert` has it read out, as the answer to something that the person did. */
export function Notice({ tone, alert, children }: { tone: Tone; alert?: boolean; children: ReactNode }): ReactNode {
  return (
    <div className={`notice ${tone}`} role={alert ? "alert" : undefined}>
      <Mark tone={tone} />
      <div>{children}</div>
    </div>
  )
}

export function Loading(): ReactNode {
  return (
    <p className="loading" role="status">
      {common.loading}
    </p>
  )
}

export function Failed({ error, refetch }: { error: Error | null; refetch(): unknown }): ReactNode {
  if (!error) return null
  return (
    <Notice tone="bad" alert>
      <b>{common.failed}</b>
      <p>{error.message}</p>
      <button type="button" className="button" onClick={() => refetch()}>
        {common.tryAgain}
      </button>
    </Notice>
  )
}

/** What was loaded stays in sight when asking again fails. */
export function Loaded<Data>(props: { query: UseQueryResult<Data>; children(data: Data): ReactNode }): ReactNode {
  const { data, error, refetch } = props.query
  return (
    <>
      <Failed error={error} refetch={refetch} />
      {data === undefined ? !error && <Loading /> : props.children(data)}
    </>
  )
}
