// The types that say what a value is in C++. A plain `number` is a `double` there.
// scripts/lib/protocol.js makes a header in addon/protocol from each file here but this and chat.ts.

/** @inline */
export type Int = number
/** @inline */
export type Uint = number
/** @inline */
export type Count = number
/** @inline */
export type Float = number
export type Id = number

/** Native code gets it as JSON, and reads it by hand. */
export type Json<Shape> = Shape
