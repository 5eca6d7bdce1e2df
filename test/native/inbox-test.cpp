// How the engine's threads are stopped, and how a failure on one thread reaches another.
#include "engine/inbox.h"

#include <gtest/gtest.h>

#include <new>
#include <string>

#include "engine/worker.h"

namespace thinkcap::test {
namespace {

TEST(Inbox, AStopInterruptsTheStepAndLetsThePostedTasksRun) {
  Inbox inbox;
  std::string order;
  EXPECT_TRUE(inbox.run(false));
  inbox.post([&] { order += "later"; });
  inbox.post([&] { order += "now, "; }, Inbox::Timing::during_step);
  inbox.stop();
  EXPECT_TRUE(inbox.run_during_step());
  EXPECT_TRUE(inbox.run_during_step());
  EXPECT_FALSE(inbox.run(true));
  EXPECT_EQ(order, "now, later");
  EXPECT_FALSE(inbox.run(true));
}

TEST(Inbox, AWorkersExceptionReachesItsSupervisorAndLaterTasksStillRun) {
  Inbox supervisor;
  bool has_run = false;
  {
    Worker worker(supervisor);
    worker.post([] { throw std::bad_alloc(); });
    worker.post([&] { has_run = true; });
    EXPECT_THROW(supervisor.run(true), std::bad_alloc);
  }
  EXPECT_TRUE(has_run);
}

}  // namespace
}  // namespace thinkcap::test
