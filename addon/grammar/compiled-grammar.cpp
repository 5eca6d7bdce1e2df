#include "grammar/compiled-grammar.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "core/error.h"
#include "core/log.h"
#include "llama-grammar.h"

namespace thinkcap {
namespace {

using Kind = CompiledGrammar::Item::Kind;
using Place = CompiledGrammar::Place;

constexpr Symbol kSymbols = kFirstToken + INT32_MAX;
constexpr int kLongestChain = 1024;  // A schema makes one link for each optional property.

[[noreturn]] void refuse(const std::string& reason) {
  throw Error(ErrorCode::invalid_grammar, "The grammar does not compile: " + reason);
}

uint32_t edges_up_to(const std::vector<Symbol>& edges, Symbol symbol) {
  return static_cast<uint32_t>(std::ranges::upper_bound(edges, symbol) - edges.begin());
}

// Refuses a rule that can begin with itself and then has more to read, as no stack would be deep
// enough for it. One that only comes back to itself, as `("a"?)*` does, is harmless.
class RecursionCheck {
 public:
  RecursionCheck(const CompiledGrammar& rules, size_t count) : rules_(&rules), visits_(count) {
    for (uint32_t rule = 0; rule < count; ++rule) can_be_empty(rule, 0, 0);
  }

 private:
  struct Visit {
    enum class Stage : uint8_t { unseen, open, done } stage = Stage::unseen;
    bool can_be_empty = false;
    int unfinished = 0;
  };

  // `chain` rules have led here without reading, and `unfinished` of them have more to read.
  bool can_be_empty(uint32_t rule, int chain, int unfinished) {  // NOLINT(misc-no-recursion)
    Visit& visit = visits_[rule];
    if (visit.stage == Visit::Stage::open && visit.unfinished < unfinished) {
      refuse("it has left recursion, where a rule begins with itself.");
    }
    if (visit.stage != Visit::Stage::unseen) return visit.can_be_empty;
    if (chain > kLongestChain) {
      refuse("more than " + std::to_string(kLongestChain) + " rules begin with one another.");
    }
    visit = {.stage = Visit::Stage::open, .unfinished = unfinished};
    for (Place place : rules_->alternatives(rule)) {
      for (; place != CompiledGrammar::kEnd; place = rules_->after(place)) {
        const CompiledGrammar::Item& item = rules_->at(place);
        if (item.kind != Kind::rule) break;
        if (!can_be_empty(item.value, chain + 1, unfinished + (item.is_last ? 0 : 1))) break;
      }
      if (place == CompiledGrammar::kEnd) visit.can_be_empty = true;
    }
    visit.stage = Visit::Stage::done;
    return visit.can_be_empty;
  }

  const CompiledGrammar* rules_;
  std::vector<Visit> visits_;
};

}  // namespace

// Turns llama.cpp's elements, of which a set of characters takes many, into items.
class CompiledGrammar::Reader {
 public:
  explicit Reader(CompiledGrammar& into) : into_(&into) {}

  void read(const llama_grammar_rule& rule) {
    std::vector<Place>& alternatives = into_->rules_.emplace_back();
    for (next_ = rule.data(); next_ != rule.data() + rule.size(); ++next_) {
      alternatives.push_back(is_at_end() ? kEnd : static_cast<Place>(into_->items_.size()));
      while (!is_at_end()) {
        into_->items_.push_back(read_item());
        into_->items_.back().is_last = is_at_end();
      }
    }
  }

 private:
  using Ranges = std::vector<std::pair<Symbol, Symbol>>;  // Each up to, not with, its second.

  [[nodiscard]] bool is_at_end() const {
    return next_->type == LLAMA_GRETYPE_END || next_->type == LLAMA_GRETYPE_ALT;
  }

  Item read_item() {
    const llama_grammar_element first = *next_++;
    const Symbol token = kFirstToken + std::min<uint32_t>(first.value, INT32_MAX - 1);
    switch (first.type) {
      case LLAMA_GRETYPE_RULE_REF:
        return {.kind = Kind::rule, .value = first.value};
      case LLAMA_GRETYPE_CHAR_ANY:
        return item_of({0, kFirstToken});
      case LLAMA_GRETYPE_TOKEN:
        return item_of({token, token + 1});
      case LLAMA_GRETYPE_TOKEN_NOT:
        return item_of(others({token, token + 1}, {kFirstToken, kSymbols}));
      case LLAMA_GRETYPE_CHAR_NOT:
        return item_of(others(read_characters(first.value), {0, kFirstToken}));
      default:
        return item_of(read_characters(first.value));
    }
  }

  Edges read_characters(Symbol first) {
    Ranges ranges;
    for (;; first = next_++->value) {
      const Symbol last = next_->type == LLAMA_GRETYPE_CHAR_RNG_UPPER ? next_++->value : first;
      ranges.emplace_back(first, std::min(last, kFirstToken - 1) + 1);
      if (next_->type != LLAMA_GRETYPE_CHAR_ALT) break;
    }
    std::ranges::sort(ranges);
    Edges edges;
    for (const auto& [from, to] : ranges) {
      if (from >= to) continue;
      if (edges.empty() || edges.back() < from) edges.insert(edges.end(), {from, to});
      edges.back() = std::max(edges.back(), to);
    }
    return edges;
  }

  static Edges others(const Edges& some, const Edges& all) {
    Edges edges;
    std::ranges::set_symmetric_difference(some, all, std::back_inserter(edges));
    return edges;
  }

  Item item_of(const Edges& edges) {
    if (edges.size() == 2 && edges[0] + 1 == edges[1]) {
      return {.kind = Kind::literal, .value = edges[0]};
    }
    const auto [known, is_new] = sets_.try_emplace(edges, static_cast<uint32_t>(sets_.size()));
    if (is_new) into_->sets_.push_back(edges);
    return {.kind = Kind::set, .value = known->second};
  }

  CompiledGrammar* into_;
  const llama_grammar_element* next_ = nullptr;
  std::map<Edges, uint32_t> sets_;
};

CompiledGrammar::CompiledGrammar(const std::string& gbnf, const llama_vocab* vocab) {
  const LogCapture log;
  llama_grammar_parser parser(vocab);
  if (!parser.parse(gbnf.c_str())) refuse(log.first_error());
  // A name is also known when only a rule that was later replaced has used it.
  const auto root = parser.symbol_ids.find("root");
  if (root == parser.symbol_ids.end() || root->second >= parser.rules.size()) {
    refuse("it has no rule named 'root'.");
  }

  items_.assign(kStart + 1, {.kind = Kind::rule, .is_last = true, .value = root->second});
  Reader reader(*this);
  for (const llama_grammar_rule& rule : parser.rules) reader.read(rule);
  for (const auto& [name, rule] : parser.symbol_ids) {
    if (name.starts_with(kMembersRule) && rule < rules_.size()) make_member_list(rule);
  }
  const RecursionCheck check(*this, rules_.size());

  for (const Edges& edges : sets_) classes_.insert(classes_.end(), edges.begin(), edges.end());
  std::ranges::sort(classes_);
  classes_.erase(std::unique(classes_.begin(), classes_.end()), classes_.end());
}

Place CompiledGrammar::add_item(Kind kind, uint32_t value) {
  items_.push_back({.kind = kind, .is_last = true, .value = value});
  return static_cast<Place>(items_.size() - 1);
}

void CompiledGrammar::make_member_list(uint32_t rule) {
  const std::vector<Place> parts = rules_[rule];
  if (parts.size() != 5) refuse("a list of members has five alternatives.");
  MemberList list{.separator = parts[0]};
  for (size_t part = 1; part < parts.size(); ++part) {
    for (Place place = parts[part]; place != kEnd; place = after(place)) {
      const Item item = at(place);
      list.members.push_back({static_cast<Occurrence>(part - 1), add_item(item.kind, item.value),
                              add_item(Kind::mark, list.members.size())});
    }
  }
  rules_[rule] = {add_item(Kind::members, lists_.size())};
  lists_.push_back(std::move(list));
}

std::vector<Symbol> CompiledGrammar::character_boundaries() const {
  std::set<Symbol> boundaries(classes_.begin(), classes_.end());
  boundaries.insert({0, kFirstToken});
  for (const Item& item : items_) {
    if (item.kind == Kind::literal) boundaries.insert({item.value, item.value + 1});
  }
  return {boundaries.begin(), boundaries.upper_bound(kFirstToken)};
}

bool CompiledGrammar::holds(uint32_t set, Symbol first, Symbol last) const {
  const Edges& edges = sets_[set];
  const uint32_t passed = edges_up_to(edges, first);
  return passed % 2 == 1 || (passed < edges.size() && edges[passed] <= last);
}

uint32_t CompiledGrammar::class_of(Symbol symbol) const { return edges_up_to(classes_, symbol); }

}  // namespace thinkcap
