import { InputError } from "../base/input-error.ts"

/** The place is usable, and holds no store. */
export class NoStore extends InputError {
  constructor(place: string) {
    super(`There is no store in ${place}. Grade some runs, or name one with --store.`)
  }
}
