#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "calls/copied/markup.h"
#include "schema/notation.h"

namespace thinkcap {

// How a template writes a call's arguments, if not as one JSON object. The examples are Qwen3.5's.
struct ArgumentTags {
  static constexpr std::string_view kCdataStart = "<![CDATA[";
  static constexpr std::string_view kCdataEnd = "]]>";
  static constexpr const char* kItemKey = "item";

  Markup key_start;                  // <parameter=
  char key_end = 0;                  // >
  Markup before_string;              // >\n
  std::vector<Markup> before_other;  // The same, unless the markup names the value's type.
  std::string padding;               // \n, which a model may leave out
  std::string value_end;             // </parameter>. Empty if strings have quotes.
  Markup after_value;                // The rest of a closing tag that repeats the key.
  Markup separator;

  Notation notation;       // Of the values that are not bare strings.
  bool has_cdata = false;  // A string may stand in a CDATA section.
  bool nests = false;      // Objects and arrays are tags too.

  [[nodiscard]] bool has_bare_strings() const { return !value_end.empty(); }
};

// What a template's renderings of the sample call show.
struct TaggedSample {
  ArgumentTags tags;
  std::string head;  // From the tool's name to the first argument.
  // A call's text ends with its last value, this, and then whatever follows any call.
  std::string last_argument_end;
};

inline constexpr std::string_view kLastSampleValue = "90818";

// `render` gives the text of a reply that calls the sample tool with these arguments. Nothing if
// they are JSON there, or cannot be found.
std::optional<TaggedSample> find_argument_tags(
    const std::function<std::string(const std::string& arguments)>& render);

// With this as the value of `city`, and `kLastSampleValue` as that of `days`.
std::string sample_arguments(std::string_view city = R"("Oslo")");

}  // namespace thinkcap
