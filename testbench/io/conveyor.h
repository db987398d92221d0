// Hands batches of work to one other thread, in order.
#pragma once

#include <array>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace ktsim {

/// The batches go round, so their memory is bounded and is used again. What `consume` throws comes
/// out of a later call here, and no batch is consumed after it.
template <class Batch>
class Conveyor {
 public:
  explicit Conveyor(std::function<void(Batch&)> consume)
      : consume_(std::move(consume)), worker_([this] { work(); }) {}
  /// It drops the batches that wait.
  ~Conveyor() {
    change([this] { is_closed_ = true; });
    worker_.join();
  }

  /// The one to fill, as `consume` has left it.
  [[nodiscard]] Batch& open() { return batches_[sent_ % kBatches]; }
  void send() {
    change([this] { ++sent_; });
    await_fewer_than(kBatches);
  }
  /// Returns once all that was sent is consumed.
  void drain() { await_fewer_than(1); }

 private:
  static constexpr std::size_t kBatches = 64;

  template <class Change>
  void change(Change make) {
    const std::scoped_lock lock(mutex_);
    make();
    changed_.notify_all();
  }

  void await_fewer_than(std::size_t batches) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return sent_ - consumed_ < batches || error_; });
    if (error_) std::rethrow_exception(error_);
  }

  bool await_batch() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return consumed_ != sent_ || is_closed_; });
    return !is_closed_;
  }

  void work() {
    try {
      for (; await_batch(); change([this] { ++consumed_; }))
        consume_(batches_[consumed_ % kBatches]);
    } catch (...) {
      change([this] { error_ = std::current_exception(); });
    }
  }

  std::function<void(Batch&)> consume_;
  std::array<Batch, kBatches> batches_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t sent_ = 0;
  std::size_t consumed_ = 0;
  bool is_closed_ = false;
  std::exception_ptr error_;
  std::thread worker_;
};

}  // namespace ktsim
