#pragma once

#include <memory>

#include "llama.h"
#include "llama/model-file.h"

namespace thinkcap {

// Gemma 4 has a table that is larger than the rest of it, of which a token needs one row. llama.cpp
// leaves that mapped, so overwriting the file would end the process. This reads each step's rows
// instead, and the step throws BACKEND_FAILED if the file has changed.
//
// The result must outlive the model. It is null without such a table, and on Windows, which lets
// nobody overwrite a mapped file.
std::shared_ptr<void> read_table_on_demand(llama_model& model, const ModelFile& file);

}  // namespace thinkcap
