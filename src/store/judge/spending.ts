import type { Access } from "../database.ts"

export interface Account {
  /** Such as 2030-01-31. */
  day: string
  currency: string
}

/** The account of calls to a model with no price. It is ISO 4217's code for no currency. */
export const UNPRICED = "XXX"

export interface Spent {
  amount: number
  calls: number
  input: number
  output: number
}

export type JudgeSpending = ReturnType<typeof sqlJudgeSpending>

const NOTHING: Spent = { amount: 0, calls: 0, input: 0, output: 0 }

export function sqlJudgeSpending({ read, write }: Access) {
  return {
    /** Adds to the account, durably, unless its amount would then be over `limit`. Says whether it did. */
    add: (account: Account, change: Partial<Spent>, limit?: number): Promise<boolean> =>
      write(async (transaction) => {
        const { amount, calls, input, output } = { ...NOTHING, ...change }
        await transaction
          .insertInto("judge_spending")
          .values({ ...account, ...NOTHING })
          .onConflict((conflict) => conflict.doNothing())
          .execute()
        // One statement checks and adds, so that no two callers are both let into the last of the budget.
        const { numUpdatedRows } = await transaction
          .updateTable("judge_spending")
          .set((row) => ({
            amount: row("amount", "+", amount),
            calls: row("calls", "+", calls),
            input: row("input", "+", input),
            output: row("output", "+", output),
          }))
          .where("day", "=", account.day)
          .where("currency", "=", account.currency)
          .$if(limit !== undefined, (query) => query.where("amount", "<=", (limit ?? 0) - amount))
          .executeTakeFirstOrThrow()
        return numUpdatedRows > 0n
      }),
    /** Newest first. */
    async since(day: string): Promise<(Account & Spent)[]> {
      const rows = await read((queries) =>
        queries.selectFrom("judge_spending").selectAll().where("day", ">=", day).orderBy("day", "desc").execute(),
      )
      // Sums that were set aside and given back leave an error of rounding, which may be below zero.
      return rows.map((row) => ({ ...row, amount: Math.max(0, Number(row.amount.toFixed(10))) }))
    },
  }
}
