/** Python's working folder and environment, which may have changed since it started this process. */
export interface Caller {
  cwd: string
  env: Record<string, string>
}

let given: string[] = []

export function follow({ cwd, env }: Caller): void {
  process.chdir(cwd)
  followEnvironment(env)
}

export function followEnvironment(env: Caller["env"]): void {
  for (const name of given) if (!(name in env)) delete process.env[name]
  Object.assign(process.env, env)
  given = Object.keys(env)
}
