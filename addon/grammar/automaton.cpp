#include "grammar/automaton.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/limits.h"

namespace thinkcap {
namespace {

using State = GrammarAutomaton::State;
using Kind = CompiledGrammar::Item::Kind;

constexpr size_t kTokenSteps = limits::kGrammarSteps;
// An automaton that is not yet due for a rebuild has enough steps left for one token.
constexpr size_t kMostSteps = 2 * kTokenSteps;

[[noreturn]] void give_up() {
  throw Error(
      ErrorCode::invalid_grammar,
      "The grammar is too ambiguous, or the reply too deeply nested, to follow any further.");
}

uint64_t key_of(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

}  // namespace

std::span<const GrammarAutomaton::Transition> GrammarAutomaton::Transitions::literals_within(
    Symbol first, Symbol last) const {
  const auto from = std::ranges::lower_bound(literals, first, {}, &Transition::value);
  return {from, std::ranges::upper_bound(from, literals.end(), last, {}, &Transition::value)};
}

GrammarAutomaton::GrammarAutomaton(std::shared_ptr<const CompiledGrammar> grammar)
    : grammar_(std::move(grammar)), frames_{{CompiledGrammar::kEnd, kEmpty}} {
  state_of({});
}

State GrammarAutomaton::start() { return state_of({pushed(kEmpty, CompiledGrammar::kStart)}); }

State GrammarAutomaton::after(State state, Symbol symbol) {
  const Transitions& transitions = transitions_of(state);
  const auto literals = transitions.literals_within(symbol, symbol);
  if (literals.empty() && transitions.sets.empty()) return kDead;

  auto& moves = literals.empty() ? class_moves_ : literal_moves_;
  const uint64_t key = key_of(state, literals.empty() ? grammar_->class_of(symbol) : symbol);
  if (const auto known = moves.find(key); known != moves.end()) return known->second;

  spend(1 + literals.size() + transitions.sets.size());
  Stacks next;
  for (const Transition& literal : literals) next.push_back(advanced(literal.stack));
  for (const auto& [set, stack] : transitions.sets) {
    if (grammar_->holds(set, symbol, symbol)) next.push_back(advanced(stack));
  }
  return moves.emplace(key, state_of(merged(std::move(next)))).first->second;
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
  const Transitions& transitions = transitions_of(state);
  if (!transitions.literals_within(first, last).empty()) return true;
  spend(transitions.sets.size() / 16);
  return std::ranges::any_of(transitions.sets, [&](const Transition& set) {
    return grammar_->holds(set.value, first, last);
  });
}

std::optional<Symbol> GrammarAutomaton::only_symbol(State state) {
  const auto& [literals, sets, can_end] = transitions_of(state);
  if (can_end || !sets.empty() || literals.empty()) return std::nullopt;
  if (literals.front().value != literals.back().value) return std::nullopt;
  return literals.front().value;
}

bool GrammarAutomaton::is_due_for_rebuild() const { return steps_ > kMostSteps - kTokenSteps; }

std::pair<std::shared_ptr<GrammarAutomaton>, State> GrammarAutomaton::rebuilt(State state) const {
  auto next = std::make_shared<GrammarAutomaton>(grammar_);
  std::unordered_map<Stack, Stack> copies = {{kEmpty, kEmpty}};
  const auto copies_of = [&](std::span<const Stack> stacks) {
    Stacks copied;
    for (const Stack each : stacks) copied.push_back(copies.at(each));
    return copied;
  };
  for (Stacks open = *states_[state].stacks; !open.empty();) {
    const Stack top = open.back();
    const size_t before = open.size();
    std::ranges::copy_if(stacks_under(top), std::back_inserter(open),
                         [&](Stack each) { return top != kEmpty && !copies.contains(each); });
    if (open.size() > before) continue;
    open.pop_back();
    if (copies.contains(top)) continue;
    copies.emplace(top, is_fork(top)
                            ? next->fork_of(copies_of(stacks_under(top)))
                            : next->pushed(copies.at(frames_[top].below), frames_[top].place));
  }
  const State copy = next->state_of(copies_of(*states_[state].stacks));
  // If the copy alone takes this many steps, it would have to be rebuilt for every token.
  if (next->steps_ > kTokenSteps / 2) give_up();
  return {std::move(next), copy};
}

void GrammarAutomaton::spend(size_t steps) {
  steps_ += steps;
  if (steps_ > kMostSteps) give_up();
}

// Nothing is pushed for a finished alternative, so a rule that ends with itself keeps its depth.
GrammarAutomaton::Stack GrammarAutomaton::pushed(Stack below, CompiledGrammar::Place place) {
  spend(1);
  return place == CompiledGrammar::kEnd ? below : frame_of(place, below);
}

GrammarAutomaton::Stack GrammarAutomaton::frame_of(CompiledGrammar::Place place, Stack below) {
  const auto [known, is_new] =
      known_stacks_.try_emplace(key_of(below, place), static_cast<Stack>(frames_.size()));
  if (is_new) frames_.push_back({place, below});
  return known->second;
}

GrammarAutomaton::Stack GrammarAutomaton::advanced(Stack stack) {
  return pushed(frames_[stack].below, grammar_->after(frames_[stack].place));
}

bool GrammarAutomaton::is_fork(Stack stack) const {
  return stack != kEmpty && frames_[stack].place == CompiledGrammar::kEnd;
}

std::span<const GrammarAutomaton::Stack> GrammarAutomaton::stacks_under(Stack stack) const {
  const Stack& below = frames_[stack].below;
  return is_fork(stack) ? std::span(*states_[below].stacks) : std::span(&below, 1);
}

// No fork holds another, so equal sets of stacks get the same one.
GrammarAutomaton::Stack GrammarAutomaton::fork_of(const Stacks& stacks) {
  Stacks flat;
  for (const Stack& each : stacks) {
    std::ranges::copy(is_fork(each) ? stacks_under(each) : std::span(&each, 1),
                      std::back_inserter(flat));
  }
  spend(flat.size());
  return frame_of(CompiledGrammar::kEnd, state_of(std::move(flat)));
}

GrammarAutomaton::Stacks GrammarAutomaton::merged(Stacks stacks) {
  const auto place_of = [this](Stack stack) { return frames_[stack].place; };
  std::ranges::sort(stacks, {}, [&](Stack stack) { return std::pair(place_of(stack), stack); });
  stacks.erase(std::unique(stacks.begin(), stacks.end()), stacks.end());
  Stacks result;
  for (auto first = stacks.begin(); first != stacks.end();) {
    const CompiledGrammar::Place place = place_of(*first);
    const auto last =
        std::find_if(first, stacks.end(), [&](Stack each) { return place_of(each) != place; });
    // A list of members reads the marks below it, so it cannot rest on a fork.
    if (last - first == 1 || place == CompiledGrammar::kEnd ||
        grammar_->at(place).kind == Kind::members) {
      result.insert(result.end(), first, last);
    } else {
      Stacks below;
      for (auto each = first; each != last; ++each) below.push_back(frames_[*each].below);
      result.push_back(frame_of(place, fork_of(below)));
    }
    first = last;
  }
  return result;
}

State GrammarAutomaton::state_of(Stacks stacks) {
  std::ranges::sort(stacks);
  stacks.erase(std::unique(stacks.begin(), stacks.end()), stacks.end());
  const auto [known, is_new] =
      known_states_.try_emplace(std::move(stacks), static_cast<State>(states_.size()));
  if (is_new) states_.push_back({&known->first});
  return known->second;
}

const GrammarAutomaton::Transitions& GrammarAutomaton::transitions_of(State state) {
  Node& node = states_[state];
  if (!node.transitions) node.transitions = expand(*node.stacks);
  return *node.transitions;
}

GrammarAutomaton::Transitions GrammarAutomaton::expand(Stacks open) {
  ++expansions_;
  Transitions transitions;
  while (!open.empty()) {
    const Stack stack = open.back();
    open.pop_back();
    if (std::exchange(frames_[stack].seen_in, expansions_) == expansions_) continue;
    const CompiledGrammar::Item& item = grammar_->at(frames_[stack].place);
    if (stack == kEmpty) {
      transitions.can_end = true;
    } else if (is_fork(stack)) {
      spend(stacks_under(stack).size());
      std::ranges::copy(stacks_under(stack), std::back_inserter(open));
    } else if (item.kind == Kind::rule) {
      const Stack rest = advanced(stack);
      for (const auto place : grammar_->alternatives(item.value))
        open.push_back(pushed(rest, place));
    } else if (item.kind == Kind::members) {
      expand_members(stack, open);
    } else {
      (item.kind == Kind::literal ? transitions.literals : transitions.sets)
          .push_back({item.value, stack});
    }
  }
  std::ranges::sort(transitions.literals, {}, &Transition::value);
  return transitions;
}

// `stack` has a list of members on top, and below it a mark for each member that has been read.
void GrammarAutomaton::expand_members(Stack stack, Stacks& open) {
  const Frame top = frames_[stack];
  const auto& [separator, members] = grammar_->members(grammar_->at(top.place).value);
  std::vector<bool> is_read(members.size());
  Stack rest = top.below;
  for (; grammar_->at(frames_[rest].place).kind == Kind::mark; rest = frames_[rest].below) {
    is_read[grammar_->at(frames_[rest].place).value] = true;
  }
  const bool is_first = rest == top.below;

  bool lacks_required = false;
  for (size_t i = 0; i < members.size(); ++i) {
    const auto& [occurrence, place, mark] = members[i];
    if (is_read[i] && occurrence != Occurrence::repeated) continue;
    if (occurrence == Occurrence::required_in_order && lacks_required) continue;
    lacks_required = lacks_required || occurrence <= Occurrence::required;
    const Stack marks = is_read[i] ? top.below : pushed(top.below, mark);
    const Stack member = pushed(pushed(marks, top.place), place);
    open.push_back(is_first ? member : pushed(member, separator));
  }
  if (!lacks_required) open.push_back(rest);
}

}  // namespace thinkcap
