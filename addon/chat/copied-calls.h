#pragma once

#include <optional>
#include <string>
#include <vector>

#include "chat/call-format.h"

namespace thinkcap {

// A format of calls that is copied letter for letter from the template's rendering of a sample. It
// serves where llama.cpp's analysis goes wrong, for any format that has a name and then JSON.
class CopiedCalls {
 public:
  // The template's own text, in which kSampleId stands for any id.
  struct Layout {
    std::string before;            // Up to the first name.
    std::string before_arguments;  // From a name to its JSON.
    std::string between;  // From that to the next name. Empty if a reply has only one call.
    std::string after;

    bool operator==(const Layout&) const = default;
  };

  static std::optional<CopiedCalls> find(const JinjaTemplate& jinja);

  [[nodiscard]] CallFormat format_for(const std::vector<Tool>& tools, bool parallel) const;

 private:
  std::vector<Layout> layouts_;  // With ids and without, as a model may leave them out.
};

}  // namespace thinkcap
