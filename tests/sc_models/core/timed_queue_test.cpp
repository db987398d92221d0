// The two containers of time stamps, each against what a clocked circuit would do.
#include "sc_models/core/timed_queue.h"

#include <gtest/gtest.h>

#include <deque>

#include "sc_models/core/cycle_counter.h"
#include "tests/support/random.h"

namespace ktsim::test {
namespace {

TEST(TimedQueue, GivesAnItemACycleAfterItsLatency) {
  TimedQueue<int> queue(3);
  EXPECT_FALSE(is_known(queue.ready_at()));
  queue.push(1, {10});
  queue.push(2, {11});
  EXPECT_FALSE(queue.ready({12}));
  EXPECT_TRUE(queue.ready({13}));
  queue.pop({20});
  EXPECT_EQ(queue.ready_at().count, 21);
  EXPECT_EQ(queue.front(), 2);
}

TEST(TimedQueue, AWriterThatLagsBehindTheReaderStillFindsItFull) {
  TimedQueue<int> queue(1, 2);
  queue.push(1, {0});
  queue.push(2, {1});
  EXPECT_FALSE(is_known(queue.room_at({2})));
  queue.pop({50});
  queue.pop({60});
  ASSERT_EQ(queue.room_at({2}).count, 51);
  queue.push(3, {51});
  EXPECT_EQ(queue.ready_at().count, 61);
  EXPECT_EQ(queue.room_at({52}).count, 61);
}

TEST(TimedQueue, MatchesAClockedFifoWhileItGrowsAndWraps) {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const int latency = random.between(1, 6);
    const int capacity = random.between(1, 40);
    TimedQueue<Cycles> queue(latency, capacity);
    std::deque<Cycles> written;
    for (Cycle now; now.count < 600; now = now + 1) {
      const bool full = std::ssize(written) == capacity;
      const bool readable = !written.empty() && written.front() + latency <= now.count;
      ASSERT_EQ(queue.ready(now), readable);
      if (readable && random.one_in(now.count / 100 % 2 == 0 ? 4 : 1)) {
        ASSERT_EQ(queue.front(), written.front());
        queue.pop(now);
        written.pop_front();
      }
      ASSERT_EQ(queue.room_at(now) != now, full);
      if (!full && !random.one_in(3)) {
        queue.push(now.count, now);
        written.push_back(now.count);
      }
    }
  }
}

TEST(CycleCounter, CountsOverlapsOnceAndNothingOfTheFuture) {
  CycleCounter counter;
  EXPECT_EQ(counter.at({5}), 0);
  counter.cover({10}, {20});
  counter.cover({15}, {22});
  counter.start({25});
  EXPECT_EQ(counter.at({21}), 11);
  EXPECT_EQ(counter.at({25}), 12);
  EXPECT_EQ(counter.at({30}), 17);
  counter.stop({28});
  EXPECT_EQ(counter.at({30}), 15);
}

}  // namespace
}  // namespace ktsim::test
