/** The day in UTC under which the judge's spending is stored, such as "2030-01-31". */
export const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10)
