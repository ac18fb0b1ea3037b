import { useSyncExternalStore } from "react"

export interface Setting {
  get(): string | undefined
  set(value: string | undefined): void
  use(): string | undefined
}

/** A report in a sandboxed frame, as CI servers show it, may not touch storage. It then forgets on reload. */
function withStorage<Result>(act: (storage: Storage) => Result): Result | undefined {
  try {
    return act(localStorage)
  } catch {
    return undefined
  }
}

export function setting(name: string): Setting {
  const key = `nofluke.${name}`
  const listeners = new Set<() => void>()
  let current = withStorage((storage) => storage.getItem(key)) ?? undefined
  const get = (): string | undefined => current
  const subscribe = (listener: () => void): (() => void) => {
    listeners.add(listener)
    return () => listeners.delete(listener)
  }
  return {
    get,
    use: () => useSyncExternalStore(subscribe, get),
    set(value) {
      current = value
      withStorage((storage) => (value === undefined ? storage.removeItem(key) : storage.setItem(key, value)))
      for (const listener of listeners) listener()
    },
  }
}

export const settings = {
  language: setting("language"),
  theme: setting("theme"),
  token: setting("token"),
  reviewer: setting("reviewer"),
}
