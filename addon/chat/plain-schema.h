#pragma once

#include <string>

namespace thinkcap {

struct PlainSchemaOptions {
  bool keeps_references = false;  // Each parameter's own `$ref` stays, for the grammar to follow.
  bool has_arrays = true;         // Command R+'s template fails on any array.
};

// A tool's parameters for a template that walks them, and expects each property to have one `type`
// and a `description`, and each array its `items`. What that cannot say goes into the description.
std::string plain_schema(const std::string& parameters, PlainSchemaOptions options);

}  // namespace thinkcap
