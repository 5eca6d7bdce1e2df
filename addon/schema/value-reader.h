#pragma once

#include <string>
#include <string_view>

#include "schema/cursor.h"
#include "schema/notation.h"

namespace thinkcap {

// Reads a value, and adds it to `json` without whitespace. A number keeps all of its digits. If the
// text runs out, what has been added is a beginning of the JSON, however the text goes on.
void read_value(Cursor& cursor, const Notation& notation, std::string& json);

// The same for a string without quotes or escapes. It stops before `end`, or before `padding` and
// `end`.
void read_raw_string(Cursor& cursor, std::string_view padding, std::string_view end,
                     std::string& json);

// Takes the text of a whole JSON value.
std::string without_whitespace(std::string_view json);

}  // namespace thinkcap
