#include "embedding/text-encoder.h"

#include "common.h"

namespace thinkcap {

TextEncoder::TextEncoder(const llama_model* model, bool takes_pairs, size_t context)
    : vocab_(llama_model_get_vocab(model)), context_(context) {
  // Rerankers that are made from chat models, such as Qwen3's, come with a prompt.
  const char* source = takes_pairs ? llama_model_chat_template(model, "rerank") : nullptr;
  const std::string prompt = source == nullptr ? "" : source;
  constexpr std::string_view kQuery = "{query}";
  constexpr std::string_view kDocument = "{document}";
  const size_t query = prompt.find(kQuery);
  const size_t document = prompt.find(kDocument, query);
  if (document != std::string::npos) {
    const auto part = [&](size_t from, size_t to) {
      return common_tokenize(vocab_, prompt.substr(from, to - from), false, true);
    };
    before_ = part(0, query);
    between_ = part(query + kQuery.size(), document);
    after_ = part(document + kDocument.size(), prompt.size());
    return;
  }

  after_ = common_tokenize(vocab_, "", true, false);
  const bool has_start = llama_vocab_get_add_bos(vocab_) || after_.size() > 1;
  if (has_start && !after_.empty()) {
    before_ = {after_.front()};
    after_.erase(after_.begin());
  }
  if (!takes_pairs) return;
  // BERT has one separator between the two, and RoBERTa two.
  between_ = after_;
  const Token separator = llama_vocab_sep(vocab_);
  const bool is_bert = llama_vocab_type(vocab_) == LLAMA_VOCAB_TYPE_WPM;
  if (!is_bert && llama_vocab_get_add_sep(vocab_) && separator >= 0) between_.push_back(separator);
}

Tokens TextEncoder::tokenize(const std::string& text) const {
  return common_tokenize(vocab_, text, false, false);
}

std::optional<Tokens> TextEncoder::frame(TokenSpan query, TokenSpan text, bool truncate) const {
  if (frame_size() >= context_) return std::nullopt;
  const size_t room = context_ - frame_size();
  if (query.size() + text.size() > room) {
    if (!truncate) return std::nullopt;
    text = text.first(std::min(text.size(), room - std::min(query.size(), room / 2)));
    query = query.first(std::min(query.size(), room - text.size()));
  }
  Tokens tokens = before_;
  for (const TokenSpan part : {query, TokenSpan(between_), text, TokenSpan(after_)})
    append(tokens, part);
  return tokens;
}

}  // namespace thinkcap
