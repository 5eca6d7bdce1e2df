#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/vocab.h"

namespace thinkcap {

// What a grammar reads: a character as its code point, or a whole token as `kFirstToken` plus its
// id.
using Symbol = uint32_t;
inline constexpr Symbol kFirstToken = 0x110000;

// GBNF needs exponentially many rules to say "each at most once, in any order", so we extend it. A
// rule whose name begins with this is a list of members. Its five alternatives hold the separator,
// and then the members of each `Occurrence`.
inline constexpr std::string_view kMembersRule = "thinkcap-members-";
enum class Occurrence : uint8_t { required_in_order, required, optional, repeated };

// A GBNF grammar, parsed by llama.cpp, as one list of items.
class CompiledGrammar {
 public:
  using Place = uint32_t;           // The index of an item.
  static constexpr Place kEnd = 0;  // Where an alternative has no more items.
  static constexpr Place kStart = 1;

  struct Item {
    // A `mark` is never matched. It lies on a parse's stack to note that a member has been read.
    enum class Kind : uint8_t { rule, literal, set, members, mark };

    Kind kind;
    bool is_last;    // In its alternative.
    uint32_t value;  // The literal's symbol, or the number of the rule, set, list or member.
  };

  struct Member {
    Occurrence occurrence;
    Place place;
    Place mark;
  };

  struct MemberList {
    Place separator;
    std::vector<Member> members;
  };

  // Throws INVALID_GRAMMAR with the reason. Only a grammar that names tokens needs a vocabulary.
  explicit CompiledGrammar(const std::string& gbnf, const llama_vocab* vocab = nullptr);

  [[nodiscard]] const Item& at(Place place) const { return items_[place]; }
  [[nodiscard]] Place after(Place place) const { return at(place).is_last ? kEnd : place + 1; }
  [[nodiscard]] std::span<const Place> alternatives(uint32_t rule) const { return rules_[rule]; }
  [[nodiscard]] const MemberList& members(uint32_t list) const { return lists_[list]; }

  // Whether a set holds any symbol from `first` to `last`.
  [[nodiscard]] bool holds(uint32_t set, Symbol first, Symbol last) const;

  // Symbols of one class are in the same sets.
  [[nodiscard]] uint32_t class_of(Symbol symbol) const;

  // The characters at which some item starts or stops matching, in order, from 0 to `kFirstToken`.
  [[nodiscard]] std::vector<Symbol> character_boundaries() const;

 private:
  // The symbols at which a set starts and stops holding, in order.
  using Edges = std::vector<Symbol>;
  class Reader;

  Place add_item(Item::Kind kind, uint32_t value);
  void make_member_list(uint32_t rule);

  std::vector<Item> items_;
  std::vector<std::vector<Place>> rules_;
  std::vector<Edges> sets_;
  std::vector<MemberList> lists_;
  Edges classes_;
};

}  // namespace thinkcap
