import { createContext, useContext } from "react"

/** What the server says of the token in use. */
export interface Access {
  project: string
  scope: "read" | "write"
  hasToken: boolean
}

export const DEFAULT_PROJECT = "default"

export const AccessContext = createContext<Access>({ project: DEFAULT_PROJECT, scope: "write", hasToken: false })

export function useAccess(): Access {
  return useContext(AccessContext)
}
