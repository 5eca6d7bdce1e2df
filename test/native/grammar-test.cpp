#include "grammar/grammar.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "core/log.h"
#include "llama-grammar.h"
#include "sampling/candidates.h"
#include "support/rig.h"

namespace thinkcap::test {
namespace {

template <typename Apply>
std::set<Token> left_by(const Vocab& vocab, Apply apply) {
  Candidates all;
  for (Token token = 0; token < vocab.size(); ++token) all.push_back({token, 0, 0});
  llama_token_data_array view = view_of(all, false);
  apply(view);
  std::set<Token> left;
  for (const llama_token_data& each : all) {
    if (each.logit != kRuledOut) left.insert(each.id);
  }
  return left;
}

std::set<Token> allowed(const Vocab& vocab, const Grammar& grammar) {
  std::set<Token> tokens;
  for (Token token = 0; token < vocab.size(); ++token) {
    if (grammar.allows(token)) tokens.insert(token);
  }
  return tokens;
}

std::string refusal(const std::string& gbnf, const std::string& text = "") {
  const TestVocab vocab;
  try {
    Grammar grammar(*vocab, gbnf);
    for (const char byte : text) grammar.accept({&byte, 1});
  } catch (const Error& error) {
    if (error.code() == ErrorCode::invalid_grammar) return error.what();
  }
  return "";
}

// NOLINTNEXTLINE(misc-no-recursion)
std::string random_expression(std::mt19937& random, int depth) {
  const std::vector<std::string> atoms = {
      R"("a")", R"("ab")", R"("é")", "[a-c]", "[^ab]", "[cb-ba-b]", R"x("(" root ")")x", "."};
  const std::vector<std::string> counts = {"", "", "?", "*", "+", "{2}", "{1,3}"};
  std::string text = atoms[random() % atoms.size()];
  if (depth > 0 && random() % 4 > 0) {
    // One draw to a statement, as compilers order the operands of `+` differently.
    const char* joint = random() % 2 > 0 ? " | " : " ";
    text = random_expression(random, depth - 1) + joint;
    text += random_expression(random, depth - 1);
  }
  return "(" + text + ")" + counts[random() % counts.size()];
}

TEST(Grammar, AllowsWhatLlamaCppAllows) {
  const TestVocab vocab({}, {"ab", "ba", "abc", "aab", "éa", "aé", "(a", "b)"});
  const auto whole_characters = [&](std::set<Token> tokens) {
    std::erase_if(tokens, [&](Token token) {
      const std::string bytes = vocab->piece(token);
      return bytes.size() == 1 && !contains("abcx()", bytes);
    });
    return tokens;
  };
  std::mt19937 random(1);
  const LogCapture silence;
  int compared = 0;
  for (int round = 0; round < 300; ++round) {
    const std::string gbnf = "root ::= " + random_expression(random, 2);
    const std::unique_ptr<llama_grammar, void (*)(llama_grammar*)> theirs(
        llama_grammar_init_impl(vocab->handle(), gbnf.c_str(), "root", false, nullptr, 0, nullptr,
                                0),
        llama_grammar_free_impl);
    if (!theirs) continue;
    Grammar ours(*vocab, gbnf);
    for (int step = 0; step < 6; ++step, ++compared) {
      std::set<Token> next = whole_characters(allowed(*vocab, ours));
      ASSERT_EQ(next, whole_characters(left_by(
                          *vocab, [&](auto& view) { llama_grammar_apply_impl(*theirs, &view); })))
          << gbnf;
      next.erase(vocab.eos());
      if (next.empty()) break;
      const Token token = *std::next(next.begin(), static_cast<int>(random() % next.size()));
      ASSERT_TRUE(ours.accept(token)) << gbnf;
      llama_grammar_accept_impl(*theirs, token);
    }
  }
  EXPECT_GT(compared, 1000);
}

TEST(Grammar, HoldsEveryRepetitionToItsExactBounds) {
  const TestVocab vocab;
  for (const auto& [min, max] : {std::pair(0, 64),
                                 {0, 65},
                                 {2, 83},
                                 {0, 500},
                                 {0, 501},
                                 {3, 1999},
                                 {0, 2000},
                                 {0, 2001},
                                 {7, 2507},
                                 {0, 10000}}) {
    Grammar grammar(*vocab,
                    "root ::= [a-z]{" + std::to_string(min) + "," + std::to_string(max) + "}");
    for (int count = 0; count <= max; ++count) {
      ASSERT_EQ(grammar.is_complete(), count >= min) << count << " of " << max;
      ASSERT_EQ(grammar.accept("x"), count < max) << count << " of " << max;
    }
  }
}

TEST(Grammar, FixesNoTextAfterAPlaceWhereItMayEnd) {
  const TestVocab vocab;
  EXPECT_EQ(Grammar(*vocab, R"(root ::= "yes" (" please")?)").fixed_text(), "yes");
}

TEST(Grammar, RefusesAnEarlyEndInsteadOfAborting) {
  const TestVocab vocab;
  Grammar grammar(*vocab, R"(root ::= "yes" | "no")");
  EXPECT_FALSE(grammar.accept(vocab.eos()));
  EXPECT_FALSE(grammar.accept("nah"));
  EXPECT_TRUE(grammar.accept("no"));
  EXPECT_TRUE(grammar.accept(vocab.eos()));
}

TEST(Grammar, BeginsOnlyCharactersThatItCanFinish) {
  const TestVocab vocab;
  Grammar grammar(*vocab, R"(root ::= [^\x00-\xE8\xEA-\U0010FFFF]?)");
  EXPECT_FALSE(grammar.accept("\xC4"));
  EXPECT_FALSE(grammar.accept("\xA9"));
  EXPECT_TRUE(grammar.accept("\xC3"));
  EXPECT_FALSE(grammar.is_complete());
  const std::set<Token> next = allowed(*vocab, grammar);
  ASSERT_EQ(next.size(), 1);
  EXPECT_EQ(vocab->piece(*next.begin()), "\xA9");
  EXPECT_TRUE(grammar.accept(*next.begin()));
  EXPECT_TRUE(grammar.is_complete());
}

TEST(Grammar, TakesATokenWholeOrAsItsText) {
  const TestVocab vocab({"<a>"});
  const Token tag = vocab->encode("<a>").at(0);
  Grammar grammar(*vocab, R"(root ::= <a> "x" | "<a>y" !<a>)");
  ASSERT_TRUE(grammar.accept(tag));
  EXPECT_TRUE(Grammar(grammar).accept("x"));
  ASSERT_TRUE(grammar.accept("y"));
  EXPECT_FALSE(grammar.accept(tag));
  EXPECT_TRUE(grammar.accept(vocab->encode("z").at(0)));
  EXPECT_TRUE(grammar.is_complete());
}

TEST(Grammar, FollowsReadingsThatOverlap) {
  const std::string word = repeated("a", 200);
  const TestVocab vocab({}, {word, word + "!"});
  for (const char* gbnf : {R"(root ::= ([a-z]+ " "?)+)", R"(root ::= ("a"? "b"?)*)",
                           "root ::= item{226}\nitem ::= \"a\"* | [0-9]+"}) {
    const std::set<Token> next = allowed(*vocab, Grammar(*vocab, gbnf));
    EXPECT_TRUE(next.contains(vocab->encode(word).at(0))) << gbnf;
    EXPECT_FALSE(next.contains(vocab->encode(word + "!").at(0))) << gbnf;
  }
}

TEST(Grammar, FollowsNestedChoicesThatAreSettledLate) {
  const TestVocab vocab;
  Grammar grammar(*vocab, R"(root ::= "a" root "b" | "a" root "c" | "a" root "dd" | "-")");
  constexpr int kDepth = 3000;
  for (int depth = 0; depth < kDepth; ++depth) ASSERT_TRUE(grammar.accept("a"));
  ASSERT_TRUE(grammar.accept("-"));
  for (int depth = 0; depth < kDepth; depth += 3) {
    ASSERT_FALSE(grammar.is_complete() || Grammar(grammar).accept("db"));
    ASSERT_TRUE(grammar.accept("cddb"));
  }
  EXPECT_EQ(allowed(*vocab, grammar), std::set{vocab.eos()});
}

TEST(Grammar, TestsAllOfALargeVocabularyWithinItsLimit) {
  const TestVocab vocab = TestVocab::vendored("qwen2");
  for (const char* gbnf :
       {"root ::= .{0,5000}", R"(root ::= (!<[0]> | .){0,200})", R"(root ::= (.? " "?){200})"}) {
    EXPECT_GT(allowed(*vocab, Grammar(*vocab, gbnf)).size(), 150'000) << gbnf;
  }
}

TEST(Grammar, OffersAHundredThousandChoices) {
  const TestVocab vocab;
  std::string gbnf = R"(root ::= "0")";
  for (int choice = 1; choice < 100'000; ++choice) gbnf += "|\"" + std::to_string(choice) + '"';
  Grammar grammar(*vocab, gbnf);
  EXPECT_EQ(allowed(*vocab, grammar).size(), 10);
  EXPECT_TRUE(grammar.accept("99999"));
  EXPECT_EQ(allowed(*vocab, grammar), std::set{vocab.eos()});
}

TEST(Grammar, KeepsItsPlaceAndThatOfItsCopiesOverMoreWorkThanOneAutomatonMayDo) {
  const TestVocab vocab;
  Grammar grammar(*vocab, R"gbnf(root ::= "(" "-"{0,400} gap{100} root? ")"
                                 gap ::= " "?)gbnf");
  ASSERT_TRUE(grammar.accept("("));
  Grammar early = grammar;
  for (int depth = 1; depth < 5000; ++depth) ASSERT_TRUE(grammar.accept("("));
  EXPECT_TRUE(grammar.accept(repeated(")", 4999)));
  EXPECT_FALSE(grammar.is_complete());
  EXPECT_TRUE(grammar.accept(")") && grammar.is_complete());
  EXPECT_TRUE(early.accept(")") && early.is_complete());
}

TEST(Grammar, IsRefusedBeforeItTakesAllTimeOrMemory) {
  EXPECT_TRUE(contains(refusal("root ::= " + repeated(R"("a"{0,60})", 5000)), "too large"));
  EXPECT_TRUE(contains(refusal("root ::= \"" + repeated("a", 9000) + "\"{2000}"), "too large"));
  EXPECT_TRUE(contains(refusal(R"(root ::= "[" root? "]")", repeated("[", 300'000)), "too deeply"));
  const auto chain = [](int length) {
    std::string gbnf = "root ::= r0\n";
    for (int rule = 0; rule < length; ++rule) {
      const std::string choice = " | r" + std::to_string(rule + 1);
      gbnf += "r" + std::to_string(rule) + R"( ::= "b")" + repeated(choice, 2) + "\n";
    }
    return gbnf + "r" + std::to_string(length) + R"( ::= "a")";
  };
  EXPECT_EQ(refusal(chain(100), "a"), "");
  EXPECT_TRUE(contains(refusal(chain(1100)), "begin with one another"));
}

}  // namespace
}  // namespace thinkcap::test
