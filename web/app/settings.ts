import { useSyncExternalStore } from "react"

export interface Setting {
  get(): string | undefined
  set(value: string | undefined): void
  use(): string | undefined
}

const PREFIX = "nofluke."
const OF_A_TOKEN = `${PREFIX}of-`

/** What storage would not take. A report in a sandboxed frame, as CI servers show it, may not touch storage at all. */
const unsaved = new Map<string, string | undefined>()
const listeners = new Set<() => void>()

function withStorage<Result>(act: (storage: Storage) => Result): Result | undefined {
  try {
    return act(localStorage)
  } catch {
    return undefined
  }
}

function write(key: string, value: string | undefined): void {
  unsaved.set(key, value)
  withStorage((storage) => {
    if (value === undefined) storage.removeItem(key)
    else storage.setItem(key, value)
    unsaved.delete(key)
  })
}

export function announce(): void {
  for (const listener of listeners) listener()
}

/** Tells of a change in any setting, made in this tab or in another. */
export function subscribe(listener: () => void): () => void {
  listeners.add(listener)
  return () => listeners.delete(listener)
}

// A tab that was frozen, or kept for the Back button, has missed what other tabs did.
for (const event of ["storage", "pageshow", "visibilitychange"]) addEventListener(event, announce)

function setting(key: () => string): Setting {
  const get = (): string | undefined =>
    unsaved.has(key()) ? unsaved.get(key()) : (withStorage((storage) => storage.getItem(key())) ?? undefined)
  return {
    get,
    use: () => useSyncExternalStore(subscribe, get),
    set(value) {
      write(key(), value)
      announce()
    },
  }
}

const OF_THE_BROWSER = ["language", "theme", "token"].map((name) => PREFIX + name)

/** Tells one token from the next, and is too short to give one away. Empty without a token. */
export function owner(): string {
  const token = settings.token.get()
  if (!token) return ""
  return [...token].reduce((hash, char) => Math.imul(hash ^ char.charCodeAt(0), 16_777_619) >>> 0, 1).toString(36)
}

/**
 * A setting that belongs to whoever holds the token. Release 0.1.0 noted no owner, so what it left counts as made
 * without a token, and outlasts the upgrade only where the server asks for none.
 */
export function personal(name: string): Setting {
  return setting(() => (owner() ? `${OF_A_TOKEN}${owner()}.${name}` : PREFIX + name))
}

export function forgetPersonal(whose: "everyone's" | "others'"): void {
  const isOwn = (key: string): boolean =>
    owner() ? key.startsWith(`${OF_A_TOKEN}${owner()}.`) : !key.startsWith(OF_A_TOKEN)
  for (const key of [...(withStorage(Object.keys) ?? []), ...unsaved.keys()]) {
    if (key.startsWith(PREFIX) && !OF_THE_BROWSER.includes(key) && (whose === "everyone's" || !isOwn(key)))
      write(key, undefined)
  }
}

export const settings = {
  language: setting(() => `${PREFIX}language`),
  theme: setting(() => `${PREFIX}theme`),
  token: setting(() => `${PREFIX}token`),
  reviewer: personal("reviewer"),
}
