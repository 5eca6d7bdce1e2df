#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "grammar/compiled-grammar.h"

namespace thinkcap {

// A lazy DFA over all possible parses of a grammar. A parse is a stack of the places that are still
// to be matched, and a state is a set of stacks. States and transitions are made when first needed
// and then kept, so testing a token mostly costs one lookup for each of its characters.
//
// Parses that wait for the same thing share one frame, which rests on a fork of all that was below
// each of them. So nested choices that are settled late do not multiply.
//
// llama.cpp's matcher follows each parse separately, which takes exponential time when they
// overlap.
//
// The work of one automaton is limited, and with it its memory. Past the limit, its functions throw
// INVALID_GRAMMAR.
class GrammarAutomaton {
 public:
  using State = uint32_t;
  static constexpr State kDead = 0;

  explicit GrammarAutomaton(std::shared_ptr<const CompiledGrammar> grammar);

  State start();
  State after(State state, Symbol symbol);
  State either(State one, State other);

  // Whether any symbol from `first` to `last` can come next.
  bool can_read(State state, Symbol first, Symbol last);
  bool can_end(State state) { return transitions_of(state).can_end; }

  // The symbol that must come next, if the grammar leaves no choice.
  std::optional<Symbol> only_symbol(State state);

  // Whether it has used half of its step limit, and should be replaced by `rebuilt`.
  [[nodiscard]] bool is_due_for_rebuild() const;

  // An automaton that knows only `state`, and the number that the state has there.
  [[nodiscard]] std::pair<std::shared_ptr<GrammarAutomaton>, State> rebuilt(State state) const;

 private:
  using Stack = uint32_t;  // The index of its top frame. Equal stacks share one.
  using Stacks = std::vector<Stack>;
  static constexpr Stack kEmpty = 0;

  // A fork has the place `kEnd`, and in `below` the number of a state, whose stacks it stands for.
  struct Frame {
    CompiledGrammar::Place place;
    Stack below;
    uint32_t seen_in = 0;  // The last expansion that came by.
  };

  // A stack that waits for a symbol, and the value of the item on top of it.
  struct Transition {
    uint32_t value;
    Stack stack;
  };

  // A state's stacks, with the rules on top of them expanded.
  struct Transitions {
    std::vector<Transition> literals;  // In order of their symbols.
    std::vector<Transition> sets;
    bool can_end = false;

    [[nodiscard]] std::span<const Transition> literals_within(Symbol first, Symbol last) const;
  };

  struct Node {
    const Stacks* stacks;
    std::optional<Transitions> transitions;
  };

  void spend(size_t steps);
  Stack pushed(Stack below, CompiledGrammar::Place place);
  Stack advanced(Stack stack);
  Stack frame_of(CompiledGrammar::Place place, Stack below);
  [[nodiscard]] bool is_fork(Stack stack) const;
  [[nodiscard]] std::span<const Stack> stacks_under(Stack stack) const;
  Stack fork_of(const Stacks& stacks);
  Stacks merged(Stacks stacks);
  State state_of(Stacks stacks);
  const Transitions& transitions_of(State state);
  Transitions expand(Stacks open);
  void expand_members(Stack stack, Stacks& open);

  std::shared_ptr<const CompiledGrammar> grammar_;
  std::vector<Frame> frames_;
  std::unordered_map<uint64_t, Stack> known_stacks_;
  std::deque<Node> states_;
  std::map<Stacks, State> known_states_;
  std::unordered_map<uint64_t, State> literal_moves_;
  std::unordered_map<uint64_t, State> class_moves_;
  std::unordered_map<uint64_t, State> unions_;
  uint32_t expansions_ = 0;
  size_t steps_ = 0;
};

}  // namespace thinkcap
