// quantize SOURCE TARGET TYPE: llama.cpp's own quantizer, with its own mix of tensor types.
#include <iostream>
#include <map>
#include <string_view>

#include "core/log.h"
#include "llama.h"
#include "llama/backend-libraries.h"

int main(int count, char** arguments) {
  const std::map<std::string_view, llama_ftype> types = {
      {"Q4_0", LLAMA_FTYPE_MOSTLY_Q4_0},     {"Q5_0", LLAMA_FTYPE_MOSTLY_Q5_0},
      {"Q2_K", LLAMA_FTYPE_MOSTLY_Q2_K},     {"Q3_K_M", LLAMA_FTYPE_MOSTLY_Q3_K_M},
      {"Q4_K_M", LLAMA_FTYPE_MOSTLY_Q4_K_M}, {"Q8_0", LLAMA_FTYPE_MOSTLY_Q8_0}};
  if (count != 4 || !types.contains(arguments[3])) {
    std::cerr << "Usage: quantize SOURCE TARGET Q4_0|Q5_0|Q2_K|Q3_K_M|Q4_K_M|Q8_0\n";
    return 2;
  }
  const thinkcap::LogCapture log;
  thinkcap::load_backends({});
  llama_model_quantize_params params = llama_model_quantize_default_params();
  params.ftype = types.find(arguments[3])->second;
  params.max_buf_size = size_t{128} << 20;
  if (llama_model_quantize(arguments[1], arguments[2], &params) == 0) return 0;
  std::cerr << log.first_error() << '\n';
  return 1;
}
