#include "calls/copied/tagged-rules.h"

#include "grammar/grammar.h"

namespace thinkcap {
namespace {

using Node = Schema::Node;

// LFM2's template puts a string between single quotes as it is. These are the apostrophes and
// backslashes that can still be told from its end and from an escape.
constexpr const char* kUnescaped = R"(([^'\\] | "'" " "? [a-zA-Z0-9] | "\\" [^"'\\/bfnrtux])*)";

// A key that the schema does not declare. It cannot begin as the end of a call does.
std::string any_key(char key_end) {
  const std::string end = Gbnf::any_of({{key_end, key_end}}).substr(1);
  return R"([^\x00-\x20</)},)" + end + R"( [^\x00-\x1f<)" + end + "*";
}

}  // namespace

TaggedRules::TaggedRules(Gbnf& gbnf, StringRules& strings, const Schema& schema,
                         const ArgumentTags& tags)
    : gbnf_(&gbnf),
      strings_(&strings),
      schema_(&schema),
      tags_(&tags),
      values_(gbnf, strings, schema, tags.notation) {}

std::string TaggedRules::arguments() {
  std::vector<std::string> ways;
  for (const Node* leaf : schema_->leaves_of(schema_->root())) {
    if (allows_other_than_string(*leaf)) ways.push_back(members(*leaf));
  }
  return gbnf_->rule(Gbnf::choice(ways));
}

std::string TaggedRules::members(const Node& object) {
  std::vector<Gbnf::Member> all;
  std::vector<std::string> names;
  for (const auto& [name, schema, is_required] : properties_of(object)) {
    all.push_back({is_required ? Occurrence::required : Occurrence::optional,
                   member(Gbnf::literal(name), *schema)});
    names.push_back(name);
  }
  if (const Node* others = additional_properties_of(object)) {
    all.push_back({Occurrence::repeated,
                   member(strings_->raw_name(any_key(tags_->key_end), names), *others)});
  }
  return gbnf_->members(all, tags_->separator.grammar(*gbnf_));
}

std::string TaggedRules::member(const std::string& key, const Node& schema) {
  const std::string rule =
      gbnf_->rule_for(this, &schema, [this, &schema] { return value(schema); });
  return tags_->key_start.grammar(*gbnf_) + key + " " + rule +
         tags_->after_value.grammar(*gbnf_, key);
}

// From the end of the key to `value_end`.
std::string TaggedRules::value(const Node& node) {
  const std::string before_string = tags_->before_string.grammar(*gbnf_);
  if (!tags_->has_bare_strings()) return before_string + quoted_value(node);
  std::vector<std::string> markups;
  for (const Markup& each : tags_->before_other) markups.push_back(each.grammar(*gbnf_));
  const std::string before_other = gbnf_->rule(Gbnf::choice(markups)) + " ";

  std::vector<std::string> ways;
  for (const Node* leaf : schema_->leaves_of(node)) {
    if (allows_string(*leaf)) ways.push_back(before_string + bare_string(*leaf));
    if (allows_other_than_string(*leaf))
      ways.push_back(before_other + other_than_string(*leaf) + padding_after(""));
  }
  return Gbnf::choice(ways) + " " + Gbnf::literal(tags_->value_end);
}

std::string TaggedRules::quoted_value(const Node& node) {
  std::vector<std::string> ways = {values_.value(node)};
  if (tags_->notation.kind != Notation::Kind::python) return ways[0];
  for (const Node* leaf : schema_->leaves_of(node)) {
    for (const Node& each : leaf->value("enum", Node::array())) {
      const std::string text = each.is_string() ? each : "";
      const bool differs = text.find_first_of("'\\\n\t") != std::string::npos;
      if (differs && is_sentence(std::string("root ::= ") + kUnescaped, text)) {
        ways.push_back(Gbnf::literal("'" + text + "'"));
      }
    }
    if (!has_type(*leaf, "string")) continue;
    ways.push_back(R"("'" )" + strings_->raw_matching(*leaf, kUnescaped) + R"( "'")");
  }
  return Gbnf::choice(ways);
}

// Left out after a text that ends with the same, it would be taken off that text.
std::string TaggedRules::padding_after(const std::string& text) const {
  if (tags_->padding.empty()) return "";
  return " " + Gbnf::literal(tags_->padding) + (text.ends_with(tags_->padding) ? "" : "?");
}

std::string TaggedRules::bare_string(const Node& leaf) {
  const auto ending_before = [&](const std::string& end) {
    if (!leaf.contains("enum")) return strings_->raw(leaf, end) + padding_after("");
    std::vector<std::string> texts;
    for (const Node& each : leaf.at("enum")) {
      if (each.is_string())
        texts.push_back(Gbnf::literal(each.get<std::string>()) + padding_after(each));
    }
    return gbnf_->rule(Gbnf::choice(texts));
  };
  // Where tags nest, a string must not look like an opening one either.
  const std::string& tag = tags_->value_end;
  std::string bare = ending_before(tags_->nests ? tag.substr(0, tag.rfind('/')) : tag);
  if (!tags_->has_cdata) return bare;
  const std::string end(ArgumentTags::kCdataEnd);
  return Gbnf::choice({bare, Gbnf::literal(ArgumentTags::kCdataStart) + " " + ending_before(end) +
                                 " " + Gbnf::literal(end)});
}

std::string TaggedRules::other_than_string(const Node& leaf) {
  if (tags_->nests && has_type(leaf, "object")) return members(leaf);
  if (!tags_->nests || !has_type(leaf, "array")) return values_.other_than_string(leaf);
  return values_.items(leaf, "", [this](const Node& item) {
    return member(Gbnf::literal(ArgumentTags::kItemKey), item);
  });
}

}  // namespace thinkcap
