#include "template/template-source.h"

#include "core/error.h"
#include "core/files.h"
#include "core/limits.h"
#include "core/path.h"
#include "core/text.h"
#include "core/utf8.h"

namespace thinkcap {
namespace {

bool is_jinja(const std::string& text) { return contains(text, "{{") || contains(text, "{%"); }

}  // namespace

std::string template_source(const std::string& option) {
  if (option.empty() || option == "chatml" || is_jinja(option)) return option;
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(path_of(option), ignored);
  const std::string source =
      is_file ? read_input_file(option, "the template", limits::kSourceLength) : "";
  if (!is_jinja(source) || !is_utf8_text(source)) {
    throw Error(ErrorCode::invalid_argument,
                "Expected Jinja source, the path of a UTF-8 file of it, or 'chatml' for "
                "chat_template but received '" +
                    option.substr(0, 200) + "'.");
  }
  return std::string(without_byte_order_mark(source));
}

}  // namespace thinkcap
