#include "llama/threadpool.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "llama/backend-libraries.h"

#ifdef __GLIBC__
#include <pthread.h>

namespace thinkcap::test {
namespace {

// While it lives, every new thread asks for a larger stack than there are addresses.
class NoMoreThreads {
 public:
  NoMoreThreads() {
    pthread_getattr_default_np(&usual_);
    pthread_attr_t huge;
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, size_t{1} << 60);
    pthread_setattr_default_np(&huge);
  }
  NoMoreThreads(const NoMoreThreads&) = delete;
  NoMoreThreads& operator=(const NoMoreThreads&) = delete;
  ~NoMoreThreads() { pthread_setattr_default_np(&usual_); }

 private:
  pthread_attr_t usual_{};
};

TEST(Threadpool, IsAnErrorIfTheSystemRefusesAThread) {
  load_backends({});
  std::vector<std::string> warnings;
  if (Threadpool(2, warnings).size() < 2) GTEST_SKIP() << "It needs two cores.";
  const NoMoreThreads refusal;
  EXPECT_THROW(Threadpool(2, warnings), Error);
}

}  // namespace
}  // namespace thinkcap::test
#endif
