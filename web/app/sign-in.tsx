import { useMutation } from "@tanstack/react-query"
import { type ReactNode, useState } from "react"
import { isRefusedToken, RequestError, request } from "../data/request.ts"
import { useTitle } from "../ui/page-head.tsx"
import { Commands, Empty, Notice } from "../ui/states.tsx"
import { useAccess } from "./access.ts"
import { startSession, wasTokenRefused } from "./session.ts"
import { w } from "./words.ts"

async function signIn(token: string): Promise<void> {
  // No server has such a token, and a header could not carry it.
  if (!/^[!-~]+$/.test(token)) throw new RequestError(w.wrongToken, 401)
  await request("api/status", { token })
  startSession(token)
}

function whyNot(error: Error): string {
  if (!isRefusedToken(error)) return error.message
  return (error as RequestError).status === 401 ? w.wrongToken : w.ingestToken
}

export function SignIn(): ReactNode {
  const [token, setToken] = useState("")
  const { mutate, error, isPending } = useMutation({ mutationFn: signIn })
  useTitle(w.signIn)
  return (
    <form className="card narrow sign-in" action={() => mutate(token.trim())}>
      <h1>{w.signIn}</h1>
      {wasTokenRefused() && !error && (
        <Notice tone="warn" alert>
          {w.revoked}
        </Notice>
      )}
      <label className="field">
        {w.token}
        <input
          type="password"
          autoComplete="current-password"
          required
          value={token}
          onChange={(event) => setToken(event.target.value)}
        />
      </label>
      {error && (
        <Notice tone="bad" alert>
          {whyNot(error)}
        </Notice>
      )}
      <button type="submit" className="button primary" disabled={isPending}>
        {w.signIn}
      </button>
      <p className="muted">{w.tokenHelp}</p>
      <Commands commands={["nofluke token create --scope write --project default"]} />
      <p className="muted">{w.tokenOfServer}</p>
    </form>
  )
}

/** For a page that is of no use without writing. */
export function ForWriters({ children }: { children: ReactNode }): ReactNode {
  return useAccess().scope === "write" ? children : <OnlyReads />
}

function OnlyReads(): ReactNode {
  useTitle(w.onlyReads)
  return <Empty title={w.onlyReads} help={w.onlyReadsHelp} commands={["nofluke token create --scope write"]} whole />
}
