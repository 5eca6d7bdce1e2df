#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/vocab.h"

namespace thinkcap {

// What a grammar reads: a character as its code point, or a whole token as `kFirstToken` plus its
// id.
using Symbol = uint32_t;
inline constexpr Symbol kFirstToken = 0x110000;

// A GBNF grammar, parsed by llama.cpp, as one list of items.
class CompiledGrammar {
 public:
  using Place = uint32_t;           // The index of an item.
  static constexpr Place kEnd = 0;  // Where an alternative has no more items.
  static constexpr Place kStart = 1;

  struct Item {
    enum class Kind : uint8_t { rule, literal, set };

    Kind kind;
    bool is_last;    // In its alternative.
    uint32_t value;  // The number of the rule or the set, or the literal's symbol.
  };

  // Throws INVALID_GRAMMAR with the reason.
  CompiledGrammar(const Vocab& vocab, const std::string& gbnf);

  [[nodiscard]] const Item& at(Place place) const { return items_[place]; }
  [[nodiscard]] Place after(Place place) const { return at(place).is_last ? kEnd : place + 1; }
  [[nodiscard]] std::span<const Place> alternatives(uint32_t rule) const { return rules_[rule]; }

  // Whether a set holds any symbol from `first` to `last`.
  [[nodiscard]] bool holds(uint32_t set, Symbol first, Symbol last) const;

  // Symbols of one class are in the same sets.
  [[nodiscard]] uint32_t class_of(Symbol symbol) const;

 private:
  // The symbols at which a set starts and stops holding, in order.
  using Edges = std::vector<Symbol>;
  class Reader;

  std::vector<Item> items_;
  std::vector<std::vector<Place>> rules_;
  std::vector<Edges> sets_;
  Edges classes_;
};

}  // namespace thinkcap
