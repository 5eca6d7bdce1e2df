#include "schema/value-rules.h"

#include <algorithm>

#include "core/error.h"
#include "grammar/grammar.h"

namespace thinkcap {
namespace {

using Node = Schema::Node;

// Forty digits hold any id of 128 bits. No number is large enough to be read as infinity.
constexpr const char* kInteger = R"("-"? ("0" | [1-9] [0-9]{0,39}))";
constexpr const char* kNumber =
    R"("-"? (("0" | [1-9] [0-9]{0,39}) ("." [0-9]{1,40})? ([eE] ("-" [0-9]{1,3} | "+"? [0-9]{1,2}))? |)"
    R"( [1-9] ("." [0-9]{1,40})? [eE] "+"? ([12] [0-9]{2} | "30" [0-7])))";

// A colon may be part of a key only where no value could begin after it.
constexpr const char* kBareKey = R"([^:{}\[\],<\x00-\x20] ([^:{}<\n] | ":" [/a-eg-mo-su-z])*)";

std::string json_grammar(const Schema& schema, const Node& node, ValueRules::Order order) {
  Gbnf gbnf;
  StringRules strings(gbnf, {});
  ValueRules rules(gbnf, strings, schema, {}, order);
  gbnf.define("root", rules.value(node));
  return gbnf.finish();
}

}  // namespace

ValueRules::ValueRules(Gbnf& gbnf, StringRules& strings, const Schema& schema, Notation notation,
                       Order order)
    : gbnf_(&gbnf),
      strings_(&strings),
      schema_(&schema),
      notation_(std::move(notation)),
      order_(order) {}

std::string ValueRules::value(const Node& node) {
  return gbnf_->rule_for(this, &node, [this, &node] { return body_of(node); });
}

std::string ValueRules::body_of(const Node& node) {
  std::vector<std::string> ways;
  for (const Node* choice : schema_->choices_of(node)) ways.push_back(value(*choice));
  if (!ways.empty()) return Gbnf::choice(ways);
  if (node.contains("enum")) {
    for (const Node& each : node.at("enum")) ways.push_back(exactly(each));
    return Gbnf::choice(ways);
  }
  if (node.contains("x-gbnf")) return node.at("x-gbnf");
  if (has_type(node, "string")) return strings_->fitting(node);
  if (has_type(node, "integer")) return kInteger;
  if (has_type(node, "number")) return kNumber;
  if (has_type(node, "boolean")) return Gbnf::choice({exactly(true), exactly(false)});
  if (has_type(node, "null")) return exactly(nullptr);
  if (has_type(node, "object")) return object(node);
  if (!has_type(node, "array")) throw std::invalid_argument(node.at("type").dump() + " is no type");
  return enclosed("[", items(node, comma(), [this](const Node& item) { return value(item); }), "]");
}

std::string ValueRules::other_than_string(const Node& leaf) {
  if (!leaf.contains("enum")) return value(leaf);
  std::vector<std::string> ways;
  for (const Node& each : leaf.at("enum")) {
    if (!each.is_string()) ways.push_back(exactly(each));
  }
  return gbnf_->rule(Gbnf::choice(ways));
}

std::string ValueRules::object(const Node& object) {
  const Occurrence required =
      order_ == Order::any ? Occurrence::required : Occurrence::required_in_order;
  std::vector<Gbnf::Member> members;
  std::vector<std::string> names;
  for (const auto& [name, schema, is_required] : properties_of(object)) {
    members.push_back(
        {is_required ? required : Occurrence::optional, member(key(name), value(*schema))});
    names.push_back(name);
  }
  const Node* others = additional_properties_of(object);
  if (others == nullptr) return enclosed("{", gbnf_->members(members, comma()), "}");
  const std::string other = member(key_except(names), value(*others));
  // A model that does not see the schema would write keys of its own for ever, and never the
  // required one that lets it end.
  const auto is_unseen = [&](const Gbnf::Member& each) {
    return order_ == Order::required_as_declared && each.occurrence == required;
  };
  if (std::ranges::any_of(members, is_unseen)) {
    const std::string rest = gbnf_->rule(comma() + " " + other);
    return enclosed("{", gbnf_->members(members, comma()) + " " + rest + "*", "}");
  }
  members.push_back({Occurrence::repeated, other});
  return enclosed("{", gbnf_->members(members, comma()), "}");
}

std::string ValueRules::items(const Node& array, const std::string& separator,
                              const std::function<std::string(const Node&)>& item) {
  const int tuple =
      array.contains("prefixItems") ? static_cast<int>(array.at("prefixItems").size()) : 0;
  const int least = array.value("minItems", tuple);
  const Node* rest = item_of(array, tuple);
  const int most = array.value("maxItems", rest == nullptr ? tuple : INT32_MAX);
  // The first item differs from the others, as no separator comes before it.
  const int spelled_out = std::min(std::max(tuple, 1), most);

  std::string body;
  if (most > spelled_out && rest != nullptr) {
    body = gbnf_->rule(separator + " " + item(*rest)) + "{" +
           std::to_string(std::max(least - spelled_out, 0)) + "," +
           (most == INT32_MAX ? "" : std::to_string(most - spelled_out)) + "}";
  }
  for (int i = spelled_out - 1; i >= 0; --i) {
    const std::string own = (i > 0 ? separator + " " : "") + item(*item_of(array, i)) + " ";
    body = gbnf_->rule(body.insert(0, own));
    if (i >= least) body += "?";
  }
  return body;
}

std::string ValueRules::exactly(const Node& value) {
  if (value.is_string()) return strings_->exactly(value);
  if (value.is_null()) return word("null", "None");
  if (value.is_boolean()) return value == true ? word("true", "True") : word("false", "False");
  return Gbnf::literal(value.dump());
}

std::string ValueRules::word(const std::string& json, const std::string& python) const {
  if (notation_.kind == Notation::Kind::json) return Gbnf::literal(json);
  return Gbnf::choice({Gbnf::literal(json), Gbnf::literal(python)});
}

std::string ValueRules::key(const std::string& name) {
  if (notation_.kind != Notation::Kind::delimited) return strings_->exactly(name);
  return Gbnf::choice({strings_->exactly(name), Gbnf::literal(name)});
}

std::string ValueRules::key_except(const std::vector<std::string>& names) {
  if (notation_.kind != Notation::Kind::delimited) return strings_->any_except(names);
  return Gbnf::choice({strings_->any_except(names), strings_->raw_name(kBareKey, names)});
}

std::string ValueRules::member(const std::string& key, const std::string& value) {
  // After a bare key, a space would be part of it.
  const std::string gap = notation_.kind == Notation::Kind::delimited ? "" : gbnf_->gap();
  return key + " " + gap + R"( ":" )" + gbnf_->gap() + " " + value;
}

std::string ValueRules::comma() { return R"("," )" + gbnf_->gap(); }

std::string ValueRules::enclosed(const char* open, const std::string& body, const char* close) {
  const std::string gap = " " + gbnf_->gap() + " ";
  return Gbnf::literal(open) + gap + body + gap + Gbnf::literal(close);
}

// The model does not see an answer's schema, so required properties come in their declared order.
// That lets an app put `steps` before `result`, for example.
std::string grammar_of_schema(const std::string& json_schema) try {
  const Schema schema(json_schema);
  return json_grammar(schema, schema.root(), ValueRules::Order::required_as_declared);
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception& cause) {
  throw Error(ErrorCode::invalid_grammar,
              std::string("json_schema does not compile: ") + cause.what());
}

bool fits(const Schema& schema, const Node& node, const std::string& json) {
  return is_sentence(json_grammar(schema, node, ValueRules::Order::any), json);
}

}  // namespace thinkcap
