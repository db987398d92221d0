// Saves the state of objects as bytes, and loads it again, with one list of members for both.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "isa/base/members.h"

namespace ktsim {

/// A class is kept by its `persist(Archive&)`, a container by its elements, and an aggregate by its
/// members, none of which may be a pointer. No padding is kept. What is listed, and the members of
/// those aggregates, are the checkpoint's format.
class Archive {
 public:
  enum class Pages : std::uint8_t { kKept, kLeftOut };

  explicit Archive(Pages pages = Pages::kKept) : pages_(pages) {}
  /// This one loads. It throws `InputError` if the bytes end too soon.
  explicit Archive(std::span<const std::byte> saved, Pages pages = Pages::kKept)
      : pages_(pages), input_(saved) {}

  [[nodiscard]] bool keeps_pages() const { return pages_ == Pages::kKept; }
  [[nodiscard]] bool loads() const { return input_.has_value(); }
  /// How many bytes it has loaded.
  [[nodiscard]] std::size_t loaded() const { return position_; }
  [[nodiscard]] std::vector<std::byte> take() && { return std::move(output_); }

  template <class... Values>
  void operator()(Values&... values) {
    (one(values), ...);
  }
  /// Returns `value`, or what was saved in its place.
  template <class Value>
  [[nodiscard]] Value pass(Value value) {
    one(value);
    return value;
  }
  /// The same for a count of things that follow.
  [[nodiscard]] std::size_t count(std::size_t size);

  /// Keeps an optional, a sequence or a map's values, each by `keep(element)`.
  template <class Container, class Keep>
  void each(Container& container, Keep keep) {
    if constexpr (requires { container.has_value(); }) {
      const bool has_value = pass(container.has_value());
      if (loads() && has_value) container.emplace(typename Container::value_type{});
      if (!has_value) container.reset();
      if (container) keep(*container);
    } else if constexpr (requires { typename Container::mapped_type; }) {
      each_of_map(container, keep);
    } else {
      if constexpr (requires { container.resize(0); }) container.resize(count(container.size()));
      for (auto& element : container) keep(element);
    }
  }

  void bytes(std::span<std::byte> bytes);
  /// For memory. A page that is zero, or like an earlier one, takes no room.
  void pages(std::span<std::byte> bytes);
  /// Nor does one of these, which the loader must be given in the same order. They must stay.
  void add_known_page(std::span<const std::byte> page);

 private:
  template <class Value>
  void one(Value& value) {
    if constexpr (requires { value.persist(*this); }) {
      value.persist(*this);
    } else if constexpr (std::is_floating_point_v<Value> ||
                         std::has_unique_object_representations_v<Value>) {
      static_assert(!std::is_pointer_v<Value>);
      bytes(std::as_writable_bytes(std::span(&value, 1)));
    } else if constexpr (std::is_aggregate_v<Value> && !std::ranges::range<Value>) {
      with_members(value, *this);
    } else if constexpr (requires { std::tuple_size<Value>::value; } &&
                         !std::ranges::range<Value>) {
      std::apply(std::ref(*this), value);
    } else {
      each(value, [this](auto& element) { this->one(element); });
    }
  }
  void one(std::vector<bool>& bits);

  template <class Map, class Keep>
  void each_of_map(Map& map, Keep keep) {
    std::size_t left = count(map.size());
    if (loads()) {
      for (map.clear(); left != 0; --left) keep(map[pass(typename Map::key_type{})]);
      return;
    }
    for (auto& [key, value] : map) {
      static_cast<void>(pass(key));
      keep(value);
    }
  }

  void page(std::span<std::byte> page);
  /// As far as there is one.
  [[nodiscard]] std::span<const std::byte> page_at(std::uint64_t place, std::size_t size) const;
  [[nodiscard]] std::span<const std::byte> saved_at(std::size_t offset, std::size_t size) const;

  Pages pages_;
  std::optional<std::span<const std::byte>> input_;
  std::size_t position_ = 0;
  std::vector<std::byte> output_;
  std::vector<std::span<const std::byte>> known_pages_;
  std::unordered_map<std::size_t, std::uint64_t> page_places_;  ///< By their bytes' hash.
};

}  // namespace ktsim
