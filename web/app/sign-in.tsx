import { useMutation } from "@tanstack/react-query"
import { type ReactNode, useState } from "react"
import { queryClient } from "../data/queries.ts"
import { isRefusedToken, RequestError, request } from "../data/request.ts"
import { useTitle } from "../ui/page-head.tsx"
import { Notice } from "../ui/states.tsx"
import { settings } from "./settings.ts"
import { w } from "./words.ts"

async function signIn(token: string): Promise<void> {
  // No server has such a token, and a header could not carry it.
  if (!/^[!-~]+$/.test(token)) throw new RequestError(w.wrongToken, 401)
  await request("api/status", { token })
  settings.token.set(token)
  await queryClient.resetQueries()
}

export function SignIn(): ReactNode {
  const [token, setToken] = useState("")
  const { mutate, error, isPending } = useMutation({ mutationFn: signIn })
  useTitle(w.signIn)
  return (
    <form className="card narrow" action={() => mutate(token.trim())}>
      <h1>{w.signIn}</h1>
      <p className="muted">{w.tokenHelp}</p>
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
          {isRefusedToken(error) ? w.wrongToken : error.message}
        </Notice>
      )}
      <button type="submit" className="button primary" disabled={isPending}>
        {w.signIn}
      </button>
    </form>
  )
}
