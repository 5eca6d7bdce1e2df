#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "grammar/compiled-grammar.h"

namespace thinkcap {

// A set of texts, as a deterministic automaton that starts in its first state. Two of these can be
// intersected, which two grammars cannot. The functions give nothing past `kMostStates`.
struct TextSet {
  static constexpr size_t kMostStates = 20'000;

  struct Edge {
    Symbol first;
    Symbol last;
    uint32_t to;
  };

  struct State {
    bool is_final = false;
    std::vector<Edge> edges;  // In order of their characters.
  };

  std::vector<State> states;

  // `expression` is the body of a GBNF rule that names no other.
  static std::optional<TextSet> matching(const std::string& expression);
  static std::optional<TextSet> of_length(size_t least, std::optional<size_t> most);
  static TextSet not_containing(const std::string& part);
  static TextSet all_except(const std::vector<std::string>& texts);

  [[nodiscard]] bool is_empty() const { return !states[0].is_final && states[0].edges.empty(); }

  // No edge of the result leads to a state from which a text cannot be finished.
  [[nodiscard]] std::optional<TextSet> intersection(const TextSet& other) const;
};

}  // namespace thinkcap
