#include "schema/text-set.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/error.h"
#include "grammar/automaton.h"
#include "schema/gbnf.h"
#include "unicode.h"

namespace thinkcap {
namespace {

using Edges = std::vector<TextSet::Edge>;
constexpr uint32_t kNowhere = UINT32_MAX;

// Numbers the states of an automaton as they are found.
template <typename Key>
struct Numbering {
  std::vector<Key> keys;
  std::map<Key, uint32_t> numbers;

  uint32_t of(const Key& key) {
    const auto [known, is_new] = numbers.try_emplace(key, keys.size());
    if (is_new) keys.push_back(key);
    return known->second;
  }
};

// Edges for all characters. Those that `special` does not list lead to `otherwise`.
Edges edges_with(const std::map<Symbol, uint32_t>& special, uint32_t otherwise) {
  Edges edges;
  Symbol next = 0;
  for (const auto& [character, to] : special) {
    if (next < character) edges.push_back({next, character - 1, otherwise});
    if (to != kNowhere) edges.push_back({character, character, to});
    next = character + 1;
  }
  if (next <= kLastCharacter) edges.push_back({next, kLastCharacter, otherwise});
  return edges;
}

void remove_dead_ends(TextSet& set) {
  std::vector<std::vector<uint32_t>> sources(set.states.size());
  std::vector<uint32_t> open;
  for (uint32_t i = 0; i < set.states.size(); ++i) {
    for (const TextSet::Edge& edge : set.states[i].edges) sources[edge.to].push_back(i);
    if (set.states[i].is_final) open.push_back(i);
  }
  std::vector<bool> can_finish(set.states.size());
  while (!open.empty()) {
    const uint32_t state = open.back();
    open.pop_back();
    if (!can_finish[state]) open.insert(open.end(), sources[state].begin(), sources[state].end());
    can_finish[state] = true;
  }
  for (TextSet::State& state : set.states) {
    std::erase_if(state.edges, [&](const TextSet::Edge& edge) { return !can_finish[edge.to]; });
  }
}

}  // namespace

std::optional<TextSet> TextSet::matching(const std::string& expression) {
  const auto grammar = std::make_shared<CompiledGrammar>("root ::= (" + expression + ")");
  const std::vector<Symbol> boundaries = grammar->character_boundaries();
  GrammarAutomaton automaton(grammar);
  Numbering<GrammarAutomaton::State> found;
  found.of(automaton.start());
  TextSet set;
  while (set.states.size() < found.keys.size()) {
    if (found.keys.size() > kMostStates) return std::nullopt;
    const GrammarAutomaton::State from = found.keys[set.states.size()];
    State& state = set.states.emplace_back(State{automaton.can_end(from)});
    for (size_t i = 0; i + 1 < boundaries.size(); ++i) {
      if (automaton.is_due_for_rebuild()) return std::nullopt;
      const GrammarAutomaton::State to = automaton.after(from, boundaries[i]);
      if (to == GrammarAutomaton::kDead) continue;
      state.edges.push_back({boundaries[i], boundaries[i + 1] - 1, found.of(to)});
    }
  }
  return set;
}

std::optional<TextSet> TextSet::of_length(size_t least, std::optional<size_t> most) {
  const auto last = static_cast<uint32_t>(most.value_or(least));
  if (last >= kMostStates) return std::nullopt;
  TextSet set;
  for (uint32_t length = 0; length <= last; ++length) {
    set.states.push_back({length >= least, edges_with({}, std::min(length + 1, last))});
  }
  if (most) set.states.back().edges.clear();
  return set;
}

// A state is the length of the longest beginning of `part` with which the text ends.
TextSet TextSet::not_containing(const std::string& part) {
  const std::vector<Symbol> characters = unicode_cpts_from_utf8(part);
  TextSet set;
  for (auto end = characters.begin(); end != characters.end(); ++end) {
    std::map<Symbol, uint32_t> special;
    for (const Symbol next : characters) {
      std::vector<Symbol> text(characters.begin(), end);
      text.push_back(next);
      while (!std::equal(text.begin(), text.end(), characters.begin())) text.erase(text.begin());
      if (!text.empty()) special[next] = text.size() < characters.size() ? text.size() : kNowhere;
    }
    set.states.push_back({true, edges_with(special, 0)});
  }
  return set;
}

// A trie of the texts, and one more state for what has left it.
TextSet TextSet::all_except(const std::vector<std::string>& texts) {
  std::vector<std::map<Symbol, uint32_t>> trie(1);
  std::set<uint32_t> ends;
  for (const std::string& text : texts) {
    uint32_t node = 0;
    for (const Symbol character : unicode_cpts_from_utf8(text)) {
      node = trie[node].try_emplace(character, trie.size()).first->second;
      if (node == trie.size()) trie.emplace_back();
    }
    ends.insert(node);
  }
  const auto outside = static_cast<uint32_t>(trie.size());
  trie.emplace_back();
  TextSet set;
  for (uint32_t node = 0; node <= outside; ++node) {
    set.states.push_back({!ends.contains(node), edges_with(trie[node], outside)});
  }
  return set;
}

std::optional<TextSet> TextSet::intersection(const TextSet& other) const {
  Numbering<std::pair<uint32_t, uint32_t>> found;
  found.of({0, 0});
  TextSet set;
  while (set.states.size() < found.keys.size()) {
    if (found.keys.size() > kMostStates) return std::nullopt;
    const State& ours = states[found.keys[set.states.size()].first];
    const State& theirs = other.states[found.keys[set.states.size()].second];
    State& state = set.states.emplace_back(State{ours.is_final && theirs.is_final});
    auto a = ours.edges.begin();
    auto b = theirs.edges.begin();
    while (a != ours.edges.end() && b != theirs.edges.end()) {
      const Symbol first = std::max(a->first, b->first);
      const Symbol last = std::min(a->last, b->last);
      if (first <= last) state.edges.push_back({first, last, found.of({a->to, b->to})});
      ++(a->last == last ? a : b);
    }
  }
  remove_dead_ends(set);
  return set;
}

}  // namespace thinkcap
