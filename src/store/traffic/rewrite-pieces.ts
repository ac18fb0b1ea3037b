import { groupBy } from "../../base/group-by.ts"
import { ifIntact, pack, unpack } from "../codec.ts"
import type { Queries } from "../database.ts"
import type { Rewritten } from "./traffic.ts"

/** A piece keeps its digest, by which a retry of its request is known. */
export async function rewritePieces(transaction: Queries, rewritten: readonly Rewritten[]): Promise<void> {
  for (const [id, own] of groupBy(rewritten, ({ trace }) => trace)) {
    const replacements = new Map(own.map(({ was, json }) => [was, json]))
    const rows = await transaction
      .selectFrom("pieces")
      .innerJoin("traces", "traces.seq", "pieces.trace")
      .select(["pieces.trace", "pieces.digest", "pieces.encoding", "pieces.body"])
      .where("traces.id", "=", id)
      .execute()
    for (const row of rows) {
      const json = replacements.get(JSON.stringify(ifIntact(() => unpack(row))))
      if (json === undefined) continue
      const piece = transaction.updateTable("pieces").set(pack(json))
      await piece.where("trace", "=", row.trace).where("digest", "=", row.digest).execute()
    }
  }
}
