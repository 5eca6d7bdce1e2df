#include "calls/copied/format.h"

#include <algorithm>
#include <deque>
#include <map>

#include "calls/copied/tagged-reader.h"
#include "calls/copied/tagged-rules.h"
#include "core/utf8.h"
#include "schema/value-reader.h"
#include "template/samples.h"

namespace thinkcap {
namespace {

using Layouts = std::vector<CallLayout>;
using Schemas = std::map<std::string, Schema, std::greater<>>;  // A name precedes its beginnings.

std::string grammar_of(const Layouts& layouts, const Schemas& schemas, bool parallel) {
  const std::optional<ArgumentTags>& tags = layouts.front().tags;
  Gbnf gbnf;
  StringRules strings(gbnf, tags ? tags->notation : Notation());
  std::deque<TaggedRules> tagged;
  std::deque<ValueRules> json;
  std::map<std::string, std::string> arguments;
  for (const auto& [name, schema] : schemas) {
    arguments[name] =
        tags ? tagged.emplace_back(gbnf, strings, schema, *tags).arguments()
             : json.emplace_back(gbnf, strings, schema, Notation()).value(schema.root());
  }

  std::vector<std::string> ways;
  for (const CallLayout& layout : layouts) {
    std::vector<std::string> calls;
    calls.reserve(arguments.size());
    for (const auto& [name, rule] : arguments) {
      calls.push_back(layout.head.grammar(gbnf, Gbnf::literal(name)) + rule);
    }
    std::string body = gbnf.rule(Gbnf::choice(calls));
    if (parallel && layout.between) body += " (" + layout.between->grammar(gbnf) + body + ")*";
    body += layout.end.grammar(gbnf) + gbnf.rule(layout.optional_end.grammar(gbnf)) + "?";
    for (const Markup& start : layout.starts) ways.push_back(start.grammar(gbnf) + body);
  }
  gbnf.define("root", Gbnf::choice(ways));
  return gbnf.finish();
}

// From the first call's name on. If the text runs out, `calls` has what has come so far.
void read_calls(Cursor cursor, const CallLayout& layout, const Schemas& schemas,
                std::vector<ToolCall>& calls) {
  const auto is_at_end = [&](Cursor at) {
    return (layout.between && layout.between->is_at(at)) || layout.end.is_at(at);
  };
  do {
    auto tool = schemas.end();
    layout.head.expect(cursor, [&](Cursor& at) {
      tool = std::ranges::find_if(schemas, [&](const auto& each) { return at.skip(each.first); });
      return tool != schemas.end();
    });
    std::string& json = calls.emplace_back(ToolCall{.name = tool->first}).arguments;
    layout.tags ? read_tagged_arguments(cursor, *layout.tags, tool->second, is_at_end, json)
                : read_value(cursor, {}, json);
  } while (layout.between && layout.between->skip(cursor));
  layout.end.expect(cursor);
}

// The calls with which `text` begins.
std::optional<std::vector<ToolCall>> calls_in(std::string_view text, Extent extent,
                                              const Layouts& layouts, const Schemas& schemas) {
  for (const CallLayout& layout : layouts) {
    for (const Markup& start : layout.starts) {
      std::vector<ToolCall> calls;
      try {
        Cursor cursor(text, extent == Extent::whole);
        if (!start.skip(cursor)) continue;
        read_calls(cursor, layout, schemas, calls);
      } catch (const Mismatch&) {
        continue;
      } catch (const OutOfText&) {
        return calls;
      }
      return calls;
    }
  }
  return std::nullopt;
}

struct Parser {
  std::shared_ptr<const Layouts> layouts;
  std::shared_ptr<const Schemas> schemas;
  std::vector<std::string> triggers;
  ReplyParser read_other_text;

  std::optional<ParsedReply> operator()(const std::string& withheld, Extent extent) const {
    // A required call may have whitespace in the middle of its trigger.
    for (size_t at = std::min(withheld.find_first_not_of(kWhitespace), withheld.size());
         at < withheld.size(); at = next_trigger(withheld, at + 1)) {
      auto calls = calls_in(std::string_view(withheld).substr(at), extent, *layouts, *schemas);
      if (!calls) continue;
      const auto before = extent == Extent::whole && at > 0
                              ? other_text(withheld.substr(0, at), Extent::so_far)
                              : std::nullopt;
      return checked({before ? before->content : "", std::move(*calls)}, extent);
    }
    return other_text(withheld, extent);
  }

  [[nodiscard]] size_t next_trigger(const std::string& text, size_t from) const {
    size_t first = std::string::npos;
    for (const std::string& trigger : triggers) first = std::min(first, text.find(trigger, from));
    return first;
  }

  [[nodiscard]] std::optional<ParsedReply> other_text(const std::string& text,
                                                      Extent extent) const {
    std::optional<ParsedReply> parsed =
        read_other_text ? read_other_text(text, extent) : std::nullopt;
    return parsed && parsed->calls.empty() ? parsed : std::nullopt;
  }
};

// A word that has the sample tool's name becomes one for each tool.
std::vector<std::string> for_tools(const std::vector<std::string>& words,
                                   const std::vector<Tool>& tools) {
  std::vector<std::string> all;
  for (const std::string& word : words) {
    const size_t name = word.find(kSampleTool);
    if (name == std::string::npos) all.push_back(word);
    for (size_t i = 0; name != std::string::npos && i < tools.size(); ++i) {
      all.push_back(std::string(word).replace(name, kSampleTool.size(), tools[i].name));
    }
  }
  return all;
}

}  // namespace

CopiedCalls::CopiedCalls(Layouts layouts, CallFormat sample)
    : layouts_(std::make_shared<const Layouts>(std::move(layouts))), sample_(std::move(sample)) {}

CallFormat CopiedCalls::format_for(const std::vector<Tool>& tools, bool parallel) const {
  const auto schemas = std::make_shared<Schemas>();
  for (const Tool& tool : tools) schemas->try_emplace(tool.name, tool.enforced);
  CallFormat calls = sample_;
  calls.grammar = grammar_of(*layouts_, *schemas, parallel);
  calls.openers = for_tools(sample_.openers, tools);
  calls.triggers = for_tools(sample_.triggers, tools);
  calls.parse = Parser{layouts_, schemas, calls.triggers, sample_.parse};
  return calls;
}

}  // namespace thinkcap
