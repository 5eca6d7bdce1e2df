#include "calls/copied/argument-tags.h"

#include <algorithm>

#include "template/samples.h"

namespace thinkcap {
namespace {

using Render = std::function<std::string(const std::string&)>;

constexpr std::string_view kNumber = "90817";

// Unlike `between`, from the first `before` on. Throws std::out_of_range unless both are there.
std::string from_to(const std::string& text, std::string_view before, std::string_view after) {
  const std::string rest = text.substr(text.find(before)).substr(before.size());
  return after.empty() ? rest : rest.substr(0, rest.size() - rest.substr(rest.find(after)).size());
}

// Without the end of an earlier tag.
std::string common_ending(const std::string& one, const std::string& other) {
  const std::string text(
      std::mismatch(one.rbegin(), one.rend(), other.rbegin(), other.rend()).first.base(),
      one.end());
  const size_t first = text.find_first_of("<>");
  return trim(first != std::string::npos && text[first] == '>' ? text.substr(first + 1) : text);
}

std::string common_beginning(const std::string& one, const std::string& other) {
  return {one.begin(), std::ranges::mismatch(one, other).in1};
}

// The markup before a value of each other type has as many tags as that before a string.
std::vector<Markup> markup_before_others(const Render& render, const std::string& before_string) {
  const std::string padding = before_string.substr(trim_end(before_string).size());
  std::vector<Markup> all;
  for (const char* value : {"1", "1.5", "true", "null", "[1]", R"({"a":1})"}) {
    const std::string text = render(sample_arguments(value));
    if (!contains(text, "city")) continue;  // MiniMax M3 leaves out a null.
    const std::string rest = from_to(text, "city", "");
    size_t end = 0;
    for (auto tags = std::ranges::count(before_string, '>'); tags > 0; --tags) {
      end = rest.find('>', end) + 1;
    }
    const Markup markup(rest.substr(0, end) + padding, Markup::End::exact);
    if (std::ranges::count(all, markup) == 0) all.push_back(markup);
  }
  return all;
}

// As in `city='Oslo'`, or Gemma's `city:<|"|>Oslo<|"|>`.
void note_quoted_strings(ArgumentTags& tags, const std::string& before, const std::string& quote) {
  tags.before_string = Markup(before + " ");
  tags.before_other = {tags.before_string};
  if (quote != "'" && quote != "\"") tags.notation = {Notation::Kind::delimited, quote};
}

void note_bare_strings(ArgumentTags& tags, const Render& render, const std::string& before,
                       const std::string& after) {
  tags.before_string = Markup(before, Markup::End::exact);
  tags.before_other = markup_before_others(render, before);
  const std::string end = trim(after);
  tags.padding = after.substr(0, after.find(end));
  tags.value_end = end.substr(0, end.find(kSampleTool));
  tags.after_value = Markup(end.substr(tags.value_end.size()) + " ");
  tags.has_cdata = contains(render(sample_arguments(R"("<")")), ArgumentTags::kCdataStart);
  tags.nests = contains(render(sample_arguments(R"({"inner":1})")), "inner" + before);
}

// In a closing tag, the sample's name stands for the key.
std::string with_any_key(std::string text, std::string_view key) {
  const size_t at = text.find(key);
  return at == std::string::npos ? text : text.replace(at, key.size(), kSampleTool);
}

}  // namespace

std::string sample_arguments(std::string_view city) {
  return R"({"city":)" + std::string(city) + R"(,"days":)" + std::string(kLastSampleValue) + "}";
}

std::optional<TaggedSample> find_argument_tags(const Render& render) try {
  const std::string numbers = render(sample_arguments(kNumber));
  const std::string to_first = std::string(kSampleTool) + from_to(numbers, kSampleTool, "city");
  const bool is_json = contains("\"'", to_first.substr(to_first.size() - 1)) &&
                       trim_end(to_first.substr(0, to_first.size() - 1)).ends_with('{');
  if (is_json) return std::nullopt;

  std::string to_second = with_any_key(from_to(numbers, kNumber, "days"), "city");
  const std::string key_start = common_ending(to_first, to_second);
  to_second.resize(to_second.rfind(key_start));
  const std::string to_end = from_to(numbers, kLastSampleValue, "");
  const std::string after = trim_end(common_beginning(to_second, with_any_key(to_end, "days")));

  const std::string before_number = from_to(numbers, "city", kNumber);
  const std::string before_string = from_to(render(sample_arguments()), "city", "Oslo");
  ArgumentTags tags{.key_start = Markup(key_start),
                    .key_end = before_number.at(0),
                    .separator = Markup(to_second.substr(after.size())),
                    .notation = {Notation::Kind::python}};
  if (after.empty()) {
    note_quoted_strings(tags, before_number, before_string.substr(before_number.size()));
  } else {
    note_bare_strings(tags, render, before_string, after);
  }
  std::string last_end = after;
  if (const size_t key = after.find(kSampleTool); key != std::string::npos) {
    last_end.replace(key, kSampleTool.size(), "days");
  }
  return TaggedSample{std::move(tags), to_first.substr(0, to_first.rfind(key_start)), last_end};
} catch (const std::out_of_range&) {
  return std::nullopt;
}

}  // namespace thinkcap
