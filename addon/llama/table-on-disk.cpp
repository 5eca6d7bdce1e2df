#include "llama/table-on-disk.h"

#ifdef _WIN32

std::shared_ptr<void> thinkcap::read_table_on_demand(llama_model&, const ModelFile&) {
  return nullptr;
}

#else

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <functional>
#include <span>
#include <tuple>

#include "core/error.h"
#include "llama-mmap.h"
#include "llama-model.h"
#include "llama/gguf-file.h"

namespace thinkcap {
namespace {

class TableOnDisk {
 public:
  TableOnDisk(ggml_tensor& table, const std::string& path, size_t offset)
      : table_(table), path_(path), file_(path.c_str(), "rb"), offset_(offset), stamp_(stamp()) {
    table.extra = &hook_;  // vendor/patches has llama.cpp call it before each step.
  }

 private:
  using Stamp = std::tuple<int64_t, int64_t, int64_t>;

  // Of the file that was loaded, whatever has its name by now.
  [[nodiscard]] Stamp stamp() const {
    struct stat status = {};
    fstat(file_.file_id(), &status);
#ifdef __APPLE__
    return {status.st_size, status.st_mtimespec.tv_sec, status.st_mtimespec.tv_nsec};
#else
    return {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
#endif
  }

  // Puts untouched memory in place of the mapping, or of the last step's rows.
  void clear() const {
    const size_t into_page = reinterpret_cast<uintptr_t>(table_.data) % sysconf(_SC_PAGESIZE);
    char* start = static_cast<char*>(table_.data) - into_page;
    const size_t size = into_page + ggml_nbytes(&table_);
    if (mmap(start, size, PROT_READ | PROT_WRITE,
             MAP_FIXED | MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0) == MAP_FAILED) {
      throw std::bad_alloc();
    }
#ifdef MADV_NOHUGEPAGE
    madvise(start, size, MADV_NOHUGEPAGE);
#endif
  }

  void read(std::span<const int32_t> rows) const {
    clear();
    const size_t size = table_.nb[1];
    bool is_whole = true;
    for (const int32_t row : rows) {
      char* to = static_cast<char*>(table_.data) + row * size;
      const auto from = static_cast<off_t>(offset_ + row * size);
      is_whole = is_whole && pread(file_.file_id(), to, size, from) == static_cast<ssize_t>(size);
    }
    if (is_whole && stamp() == stamp_) return;
    throw Error(ErrorCode::backend_failed,
                path_ + " was overwritten, and this model reads from it. Call load() again.");
  }

  const ggml_tensor& table_;
  std::string path_;
  llama_file file_;
  size_t offset_;
  Stamp stamp_;
  std::function<void(const int32_t*, size_t)> hook_ = [this](const int32_t* rows, size_t count) {
    read({rows, count});
  };
};

}  // namespace

std::shared_ptr<void> read_table_on_demand(llama_model& model, const ModelFile& file) {
  ggml_tensor* table = model.per_layer_tok_embd;
  if (!model.can_prefetch.contains(table)) return nullptr;
  for (const std::string& path : file.paths) {
    const std::optional<uint64_t> offset = GgufFile(path).offset_of_tensor(table->name);
    if (offset) return std::make_shared<TableOnDisk>(*table, path, *offset);
  }
  throw Error(LoadFailure::damaged, file.paths[0] + " changed while it was being loaded.");
}

}  // namespace thinkcap

#endif
