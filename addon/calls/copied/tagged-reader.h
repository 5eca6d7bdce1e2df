#pragma once

#include <functional>
#include <string>

#include "calls/copied/argument-tags.h"
#include "schema/schema.h"

namespace thinkcap {

// Reads a call's arguments from their tags, as `read_value` reads a value. Only the schema can tell
// whether a bare `123` or `None` is a string; where it allows both, the text is not one.
void read_tagged_arguments(Cursor& cursor, const ArgumentTags& tags, const Schema& schema,
                           const std::function<bool(Cursor)>& is_at_end, std::string& json);

}  // namespace thinkcap
