// The types that say what a value is in C++. A plain `number` is a `double` there.
// scripts/lib/protocol.js makes a header in addon/protocol from each file here but this and chat.ts.

export type Int = number
export type Uint = number
export type Count = number
export type Float = number
export type Id = number

/** Native code gets it as JSON, and reads it by hand. */
export type Json<Shape> = Shape
