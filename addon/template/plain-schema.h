#pragma once

#include <string>

namespace thinkcap {

// A tool's parameters for a template that walks them, and expects each property to have one `type`
// and a `description`, and each array its `items`. What that cannot say goes into the description.
// Without `has_arrays` they become objects, as Command R+'s template fails on any array.
std::string plain_schema(const std::string& parameters, bool has_arrays);

}  // namespace thinkcap
