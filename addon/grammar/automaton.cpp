#include "grammar/automaton.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/limits.h"

namespace thinkcap {
namespace {

using State = GrammarAutomaton::State;
using Kind = GrammarRules::Item::Kind;

constexpr size_t kTokenSteps = limits::kGrammarSteps;
// So that an automaton that is not yet worn has enough left for a token.
constexpr size_t kMostSteps = 2 * kTokenSteps;

[[noreturn]] void give_up() {
  throw Error(
      ErrorCode::invalid_grammar,
      "The grammar is too ambiguous, or the reply too deeply nested, to follow any further.");
}

uint64_t key_of(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

}  // namespace

std::span<const GrammarAutomaton::Way> GrammarAutomaton::Ways::literals_within(Symbol first,
                                                                               Symbol last) const {
  const auto from = std::ranges::lower_bound(literals, first, {}, &Way::value);
  return {from, std::ranges::upper_bound(from, literals.end(), last, {}, &Way::value)};
}

GrammarAutomaton::GrammarAutomaton(std::shared_ptr<const GrammarRules> rules)
    : rules_(std::move(rules)), frames_{{GrammarRules::kEnd, kEmpty}} {
  state_of({});
}

State GrammarAutomaton::start() { return state_of({pushed(kEmpty, GrammarRules::kStart)}); }

State GrammarAutomaton::after(State state, Symbol symbol) {
  const Ways& ways = ways_of(state);
  const auto literals = ways.literals_within(symbol, symbol);
  if (literals.empty() && ways.sets.empty()) return kDead;

  auto& moves = literals.empty() ? class_moves_ : literal_moves_;
  const uint64_t key = key_of(state, literals.empty() ? rules_->class_of(symbol) : symbol);
  if (const auto known = moves.find(key); known != moves.end()) return known->second;

  spend(1 + literals.size() + ways.sets.size());
  Stacks next;
  for (const Way& literal : literals) next.push_back(advanced(literal.stack));
  for (const auto& [set, stack] : ways.sets) {
    if (rules_->holds(set, symbol, symbol)) next.push_back(advanced(stack));
  }
  return moves.emplace(key, state_of(std::move(next))).first->second;
}

State GrammarAutomaton::either(State one, State other) {
  if (one == kDead || other == kDead) return std::max(one, other);
  const uint64_t key = key_of(one, other);
  if (const auto known = unions_.find(key); known != unions_.end()) return known->second;

  Stacks both = *states_[one].stacks;
  both.insert(both.end(), states_[other].stacks->begin(), states_[other].stacks->end());
  spend(both.size());
  return unions_.emplace(key, state_of(std::move(both))).first->second;
}

bool GrammarAutomaton::can_read(State state, Symbol first, Symbol last) {
  const Ways& ways = ways_of(state);
  if (!ways.literals_within(first, last).empty()) return true;
  spend(ways.sets.size() / 16);
  return std::ranges::any_of(ways.sets,
                             [&](const Way& set) { return rules_->holds(set.value, first, last); });
}

std::optional<Symbol> GrammarAutomaton::only_symbol(State state) {
  const auto& [literals, sets, can_end] = ways_of(state);
  if (can_end || !sets.empty() || literals.empty()) return std::nullopt;
  if (literals.front().value != literals.back().value) return std::nullopt;
  return literals.front().value;
}

bool GrammarAutomaton::is_worn() const { return steps_ > kMostSteps - kTokenSteps; }

std::pair<std::shared_ptr<GrammarAutomaton>, State> GrammarAutomaton::fresh(State state) const {
  auto next = std::make_shared<GrammarAutomaton>(rules_);
  std::unordered_map<Stack, Stack> copies = {{kEmpty, kEmpty}};
  Stacks stacks;
  for (const Stack top : *states_[state].stacks) {
    Stacks missing;
    for (Stack each = top; !copies.contains(each); each = frames_[each].below) {
      missing.push_back(each);
    }
    for (; !missing.empty(); missing.pop_back()) {
      const Frame& frame = frames_[missing.back()];
      copies.emplace(missing.back(), next->pushed(copies.at(frame.below), frame.place));
    }
    stacks.push_back(copies.at(top));
  }
  const State copy = next->state_of(std::move(stacks));
  // Were it half worn from the start, it would be copied again for every token.
  if (next->steps_ > kTokenSteps / 2) give_up();
  return {std::move(next), copy};
}

void GrammarAutomaton::spend(size_t steps) {
  steps_ += steps;
  if (steps_ > kMostSteps) give_up();
}

// Nothing is pushed for a finished alternative, so a rule that ends with itself keeps its depth.
GrammarAutomaton::Stack GrammarAutomaton::pushed(Stack below, GrammarRules::Place place) {
  spend(1);
  if (place == GrammarRules::kEnd) return below;
  const auto [known, is_new] =
      known_stacks_.try_emplace(key_of(below, place), static_cast<Stack>(frames_.size()));
  if (is_new) frames_.push_back({place, below});
  return known->second;
}

GrammarAutomaton::Stack GrammarAutomaton::advanced(Stack stack) {
  return pushed(frames_[stack].below, rules_->after(frames_[stack].place));
}

State GrammarAutomaton::state_of(Stacks stacks) {
  std::ranges::sort(stacks);
  stacks.erase(std::unique(stacks.begin(), stacks.end()), stacks.end());
  const auto [known, is_new] =
      known_states_.try_emplace(std::move(stacks), static_cast<State>(states_.size()));
  if (is_new) states_.push_back({&known->first});
  return known->second;
}

const GrammarAutomaton::Ways& GrammarAutomaton::ways_of(State state) {
  Node& node = states_[state];
  if (!node.ways) node.ways = expand(*node.stacks);
  return *node.ways;
}

GrammarAutomaton::Ways GrammarAutomaton::expand(Stacks open) {
  ++expansions_;
  Ways ways;
  while (!open.empty()) {
    const Stack stack = open.back();
    open.pop_back();
    if (std::exchange(frames_[stack].seen_in, expansions_) == expansions_) continue;
    const GrammarRules::Item& item = rules_->at(frames_[stack].place);
    if (stack == kEmpty) {
      ways.can_end = true;
    } else if (item.kind == Kind::rule) {
      const Stack rest = advanced(stack);
      for (const auto place : rules_->alternatives(item.value)) open.push_back(pushed(rest, place));
    } else {
      (item.kind == Kind::literal ? ways.literals : ways.sets).push_back({item.value, stack});
    }
  }
  std::ranges::sort(ways.literals, {}, &Way::value);
  return ways;
}

}  // namespace thinkcap
