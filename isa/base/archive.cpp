// An archive's bytes.
#include "isa/base/archive.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "isa/base/error.h"

namespace ktsim {
namespace {

constexpr std::size_t kArchivePage = 4096;
/// In place of the offset of an earlier page.
constexpr std::uint64_t kPageOfZeros = ~std::uint64_t{0};
constexpr std::uint64_t kPageFollows = kPageOfZeros - 1;
constexpr std::uint64_t kFirstKnownPage = std::uint64_t{1} << 63;

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

bool is_zero(std::span<const std::byte> page) {
  static constexpr std::array<std::byte, kArchivePage> kZeros{};
  return as_text(kZeros).starts_with(as_text(page));
}

}  // namespace

std::span<const std::byte> Archive::saved_at(std::size_t offset, std::size_t size) const {
  const std::span<const std::byte> all = input_.value_or(output_);
  if (offset > all.size() || size > all.size() - offset)
    throw InputError("it is damaged: its state ends too soon");
  return all.subspan(offset, size);
}

std::size_t Archive::count(std::size_t size) {
  size = pass(std::uint64_t{size});
  // Each of them takes a byte at least.
  return loads() ? saved_at(position_, size).size() : size;
}

void Archive::bytes(std::span<std::byte> bytes) {
  if (loads()) {
    std::ranges::copy(saved_at(position_, bytes.size()), bytes.begin());
    position_ += bytes.size();
  } else {
    output_.insert(output_.end(), bytes.begin(), bytes.end());
  }
}

void Archive::one(std::vector<bool>& bits) {
  bits.resize(count(bits.size()));
  for (auto&& bit : bits) bit = pass(static_cast<bool>(bit));
}

void Archive::pages(std::span<std::byte> bytes) {
  if (!keeps_pages()) return;
  for (std::size_t done = 0; done < bytes.size(); done += kArchivePage)
    page(bytes.subspan(done, std::min(kArchivePage, bytes.size() - done)));
}

void Archive::add_known_page(std::span<const std::byte> page) {
  if (!loads())
    page_places_.try_emplace(std::hash<std::string_view>()(as_text(page)),
                             kFirstKnownPage + known_pages_.size());
  known_pages_.push_back(page);
}

std::span<const std::byte> Archive::page_at(std::uint64_t place, std::size_t size) const {
  if (place - kFirstKnownPage < known_pages_.size()) return known_pages_[place - kFirstKnownPage];
  const std::span<const std::byte> all = input_.value_or(output_);
  const std::span<const std::byte> rest = all.subspan(std::min<std::uint64_t>(place, all.size()));
  return rest.first(std::min(size, rest.size()));
}

void Archive::page(std::span<std::byte> page) {
  std::uint64_t place = kPageOfZeros;
  if (!loads() && !is_zero(page)) {
    const auto [known, is_new] = page_places_.try_emplace(
        std::hash<std::string_view>()(as_text(page)), output_.size() + sizeof place);
    const bool is_repeat = !is_new && as_text(page_at(known->second, page.size())) == as_text(page);
    place = is_repeat ? known->second : kPageFollows;
  }
  one(place);
  if (place == kPageFollows) return bytes(page);
  if (!loads()) return;
  if (place != kPageOfZeros) {
    const std::span<const std::byte> found = page_at(place, page.size());
    if (found.size() != page.size()) throw InputError("it is damaged: a page is missing");
    std::ranges::copy(found, page.begin());
  } else if (!is_zero(page)) {
    std::ranges::fill(page, std::byte{});
  }
}

}  // namespace ktsim
