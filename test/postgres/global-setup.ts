import { startPostgres } from "../support/services.ts"

/** The tests that crash PostgreSQL start their own. */
export default async function setup(project) {
  const postgres = await startPostgres({ fsync: "off", max_connections: 300 })
  project.provide("postgres", postgres.url)
  return postgres.remove
}
