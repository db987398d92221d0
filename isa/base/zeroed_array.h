// Storage for a RAM that powers up as zeros, and costs nothing until it is touched.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>
#include <type_traits>

namespace ktsim {

/// `std::vector` would write every element, which for a mesh's tiles is most of start-up.
template <class T>
class ZeroedArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit ZeroedArray(std::size_t size) : size_(size) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T* data() { return first_ != nullptr ? first_ : allocate(); }
  [[nodiscard]] std::span<T> span() { return {data(), size_}; }
  T& operator[](std::size_t index) { return data()[index]; }

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  T* allocate() {
    std::size_t space = size_ * sizeof(T) + alignof(T);
    block_.reset(std::calloc(space, 1));
    void* start = block_.get();
    if (start == nullptr) throw std::bad_alloc();
    first_ = static_cast<T*>(std::align(alignof(T), size_ * sizeof(T), start, space));
    return first_;
  }

  std::size_t size_;
  std::unique_ptr<void, Free> block_;
  T* first_ = nullptr;
};

}  // namespace ktsim
