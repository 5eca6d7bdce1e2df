#include "schema/string-rules.h"

#include <algorithm>
#include <array>

namespace thinkcap {
namespace {

using Node = Schema::Node;

// Past this many bytes of grammar, no more strings get an automaton of their own.
constexpr size_t kRoomForAutomata = 4'000'000;

const CharacterSet kEveryCharacter = {{0, kLastCharacter}};

// The letter after a backslash, and the character that the two stand for.
constexpr std::array<std::pair<char, char>, 8> kEscapes = {{{'"', '"'},
                                                            {'\\', '\\'},
                                                            {'/', '/'},
                                                            {'b', '\b'},
                                                            {'f', '\f'},
                                                            {'n', '\n'},
                                                            {'r', '\r'},
                                                            {'t', '\t'}}};

// Any character, but never half of a surrogate pair.
constexpr const char* kUnicodeEscape =
    R"("\\u" ([0-9a-cA-Ce-fE-F] [0-9a-fA-F]{3} | [dD] [0-7] [0-9a-fA-F]{2} |)"
    R"( [dD] [89abAB] [0-9a-fA-F]{2} "\\u" [dD] [c-fC-F] [0-9a-fA-F]{2}))";

bool holds(const CharacterSet& characters, Symbol character) {
  return std::ranges::any_of(characters, [&](const auto& range) {
    return range.first <= character && character <= range.second;
  });
}

CharacterSet without(const CharacterSet& characters, Symbol first, Symbol last) {
  CharacterSet kept;
  for (const auto& [from, to] : characters) {
    if (from < first) kept.emplace_back(from, std::min(to, first - 1));
    if (to > last) kept.emplace_back(std::max(from, last + 1), to);
  }
  return kept;
}

std::string pattern_of(const Node& string) {
  const std::string pattern = string.value("pattern", "");
  return pattern.empty() ? "" : pattern.substr(1, pattern.size() - 2);
}

size_t least_length(const Node& string) { return string.value("minLength", 0); }

std::optional<size_t> most_length(const Node& string) {
  if (!string.contains("maxLength")) return std::nullopt;
  return string.at("maxLength").get<int>();
}

// The text as JSON or Python writes it between these quotes.
std::string quoted(const std::string& text, char quote) {
  std::string json = Node::make(text).dump_safe();
  if (quote == '"') return json;
  std::string python = "'";
  for (size_t i = 1; i + 1 < json.size(); ++i) {
    if (json[i] == '\\' && json[++i] != '"') python += '\\';
    if (json[i] == '\'') python += '\\';
    python += json[i];
  }
  return python + "'";
}

std::string between(char quote, const std::string& body) {
  const std::string mark = Gbnf::literal({&quote, 1});
  return mark + " " + body + " " + mark;
}

}  // namespace

std::string StringRules::quotes() const {
  return notation_.kind == Notation::Kind::python ? "\"'" : "\"";
}

std::string StringRules::fitting(const Node& string) {
  if (notation_.kind == Notation::Kind::delimited) {
    const std::string mark = Gbnf::literal(notation_.delimiter);
    return mark + " " + raw(string, notation_.delimiter) + " " + mark;
  }
  std::string& body = known_[string.dump()];
  if (!body.empty()) return body;
  std::vector<std::string> spellings;
  for (const char quote : quotes()) spellings.push_back(between(quote, inside(string, quote)));
  return body = Gbnf::choice(spellings);
}

std::string StringRules::exactly(const std::string& text) {
  if (notation_.kind == Notation::Kind::delimited) {
    return Gbnf::literal(notation_.delimiter + text + notation_.delimiter);
  }
  std::vector<std::string> spellings;
  for (const char quote : quotes()) spellings.push_back(Gbnf::literal(quoted(text, quote)));
  return Gbnf::choice(spellings);
}

std::string StringRules::any_except(const std::vector<std::string>& texts) {
  const TextSet others = TextSet::all_except(texts);
  if (notation_.kind == Notation::Kind::delimited) {
    const TextSet any = TextSet::not_containing(notation_.delimiter);
    const std::string mark = Gbnf::literal(notation_.delimiter);
    return mark + " " + rules_of(any.intersection(others).value_or(any), kNoQuote) + " " + mark;
  }
  std::vector<std::string> spellings;
  for (const char quote : quotes()) spellings.push_back(between(quote, rules_of(others, quote)));
  return Gbnf::choice(spellings);
}

std::string StringRules::raw(const Node& string, const std::string& end) {
  std::string& name = known_[string.dump() + end];
  if (!name.empty()) return name;
  const TextSet any = TextSet::not_containing(end);
  return name = rules_of(narrowed(any, string).value_or(any), kNoQuote);
}

std::string StringRules::raw_matching(const Node& string, const std::string& expression) {
  std::string& name = known_[string.dump() + expression];
  if (!name.empty()) return name;
  const std::optional<TextSet> set = narrowed(TextSet::matching(expression).value(), string);
  return name = set && !set->is_empty() ? rules_of(*set, kNoQuote) : gbnf_->nothing();
}

std::string StringRules::raw_name(const std::string& expression,
                                  const std::vector<std::string>& taken) {
  const std::optional<TextSet> names =
      TextSet::matching(expression).value().intersection(TextSet::all_except(taken));
  return names ? rules_of(*names, kNoQuote) : gbnf_->rule(expression);
}

// The texts of `set` that fit the schema. Nothing if its pattern is too much.
std::optional<TextSet> StringRules::narrowed(TextSet set, const Node& string) const {
  if (gbnf_->size() > kRoomForAutomata) return std::nullopt;
  const auto narrow = [&](const std::optional<TextSet>& other) {
    std::optional<TextSet> both = other ? set.intersection(*other) : std::nullopt;
    if (both) set = std::move(*both);
    return both.has_value();
  };
  const std::string pattern = pattern_of(string);
  if (!pattern.empty() && !narrow(TextSet::matching(pattern))) return std::nullopt;
  if (!narrow(TextSet::of_length(least_length(string), most_length(string)))) {
    narrow(TextSet::of_length(least_length(string), std::nullopt));
  }
  return set;
}

// What stands between the quotes.
std::string StringRules::inside(const Node& string, char quote) {
  const std::string pattern = pattern_of(string);
  const size_t least = least_length(string);
  const std::optional<size_t> most = most_length(string);
  const bool is_bounded = least > 0 || most.has_value();
  if (!pattern.empty()) {
    const auto both = is_bounded ? narrowed(TextSet::all_except({}), string) : std::nullopt;
    return both ? rules_of(*both, quote) : "(" + with_escapes(pattern, quote) + ")";
  }
  const std::string any = character(kEveryCharacter, quote);
  return any + "{" + std::to_string(least) + "," + (most ? std::to_string(*most) : "") + "}";
}

// Replaces each class of the form [\U00000030-\U00000039…] by the spellings of its characters.
std::string StringRules::with_escapes(const std::string& pattern, char quote) {
  constexpr size_t kEscapeSize = 10;
  const auto code_at = [&](size_t at) {
    return std::stoul(pattern.substr(at + 2, 8), nullptr, 16);
  };
  std::string body;
  for (size_t at = 0; at < pattern.size(); ++at) {
    CharacterSet characters;
    size_t end = at + 1;
    while (pattern[at] == '[' && pattern.compare(end, 2, "\\U") == 0 &&
           pattern.at(end + kEscapeSize) == '-') {
      characters.emplace_back(code_at(end), code_at(end + kEscapeSize + 1));
      end += 2 * kEscapeSize + 1;
    }
    body += characters.empty() ? pattern.substr(at, 1) : " " + character(characters, quote);
    if (!characters.empty()) at = end;
  }
  return body;
}

// A rule for every way of writing one of the characters between these quotes.
std::string StringRules::character(const CharacterSet& characters, char quote) {
  if (quote == kNoQuote) return gbnf_->rule(Gbnf::any_of(characters));
  CharacterSet plain = without(without(characters, '\\', '\\'), quote, quote);
  plain =
      quote == '"' ? without(plain, 0, 0x1f) : without(without(plain, 0, '\t' - 1), '\n' + 1, 0x1f);
  std::vector<std::string> spellings;
  if (!plain.empty()) spellings.push_back(Gbnf::any_of(plain));
  for (const auto& [letter, meaning] : kEscapes) {
    const bool is_needed = meaning != '/' || characters == kEveryCharacter;
    if (is_needed && holds(characters, meaning))
      spellings.push_back(Gbnf::literal(std::string{'\\', letter}));
  }
  if (quote == '\'' && holds(characters, '\'')) spellings.emplace_back(R"("\\'")");
  if (characters == kEveryCharacter) {
    spellings.emplace_back(kUnicodeEscape);
    if (quote == '\'') spellings.emplace_back(R"("\\x" [0-9a-fA-F]{2})");
    return gbnf_->rule(Gbnf::choice(spellings));
  }
  for (char control = 0; control < ' '; ++control) {
    const std::string json = quoted({control}, '"');
    if (holds(characters, control))
      spellings.push_back(Gbnf::literal(json.substr(1, json.size() - 2)));
  }
  return gbnf_->rule(Gbnf::choice(spellings));
}

// One rule for each state. Returns the first.
std::string StringRules::rules_of(const TextSet& set, char quote) {
  if (set.is_empty()) throw std::invalid_argument("no string fits a pattern and its length");
  std::vector<std::string> names(set.states.size());
  for (std::string& name : names) name = gbnf_->new_name();
  std::map<CharacterSet, std::string> spelled;
  for (size_t i = 0; i < names.size(); ++i) {
    std::map<uint32_t, CharacterSet> by_target;
    for (const auto& [first, last, to] : set.states[i].edges)
      by_target[to].emplace_back(first, last);
    std::vector<std::string> ways(set.states[i].is_final ? 1 : 0);
    for (const auto& [to, characters] : by_target) {
      std::string& rule = spelled[characters];
      if (rule.empty()) rule = character(characters, quote);
      ways.push_back(rule + " " + names[to]);
    }
    gbnf_->define(names[i], ways.empty() ? gbnf_->nothing() : Gbnf::choice(ways));
  }
  return names[0];
}

}  // namespace thinkcap
