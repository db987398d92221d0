// Keeps what is written and what is tainted in memory, and sees what the host reads of it.
#include "testbench/hazards/memory/memory_taint.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace ktsim {
namespace {

/// The 16-bit elements of the word at `word` that the bytes from `from` up to `end` touch.
LaneMask elements_within(std::uint64_t word, std::uint64_t from, std::uint64_t end) {
  if (end <= word || from >= word + kWordBytes) return 0;
  const std::uint64_t first = (std::max(from, word) - word) / 2;
  const std::uint64_t last = (std::min(end, word + kWordBytes) - 1 - word) / 2;
  return static_cast<LaneMask>((2U << last) - (1U << first));
}

}  // namespace

inline const MemoryTaint::Page* MemoryTaint::find(Address address) const {
  auto& [number, page] = last_found_;
  if (page != nullptr && number == page_of(address)) return page;
  const auto found = pages_.find(number = page_of(address));
  return page = found != pages_.end() ? &found->second : nullptr;
}

inline MemoryTaint::Page& MemoryTaint::page_at(Address address) {
  const Page* page = find(address);
  return page != nullptr ? const_cast<Page&>(*page) : pages_[page_of(address)];
}

void MemoryTaint::on(const HostAccessed& event) {
  if (event.bytes == 0) return;
  if (event.write) {
    if (!event.by_core) spoil_rest_of_words(event.address, event.bytes);
    return write_clean(event.address, event.bytes);
  }
  host_read(unaliased(context_, event.address), event.bytes);
  // Padding beside a result is no fault, and less than a word may be just that.
  if (program_.has_begun() && event.bytes >= kWordBytes &&
      !is_any_written(event.address, event.bytes))
    read_nothing(event.address, event.bytes);
}

Sighting MemoryTaint::by_host(Hazard hazard, Address from, std::uint64_t bytes) const {
  const auto first = static_cast<std::int64_t>(from.value);
  return {.hazard = hazard,
          .blamed = {},
          .extent = {first, first + static_cast<std::int64_t>(bytes) - 1},
          .at = context_.machine().map.agent()};
}

bool MemoryTaint::is_any_written(Address from, std::uint64_t bytes) const {
  for (std::uint64_t word = from.word_aligned().value; word < from.value + bytes;) {
    const auto page = pages_.find(page_of({word}));
    if (page == pages_.end()) {
      word += kPageBytes - word % kPageBytes;
    } else if (page->second.written[word_in_page({word})] != 0) {
      return true;
    } else {
      word += kWordBytes;
    }
  }
  return false;
}

void MemoryTaint::read_nothing(Address from, std::uint64_t bytes) {
  const std::size_t finding =
      findings_.report(by_host(Hazard::kUnwrittenRead, from, bytes), [](const Extent& extent) {
        return fmt::format("The host reads {}, and nothing has written any of it.",
                           extent.address_range());
      });
  findings_.reach_result(findings_.label(finding),
                         {static_cast<std::int64_t>(bytes / 2), from, from + (bytes - 1)});
}

void MemoryTaint::spoil_rest_of_words(Address from, std::uint64_t bytes) {
  for (const Address word : {from.word_aligned(), (from + (bytes - 1)).word_aligned()}) {
    const auto page = pages_.find(page_of(word));
    if (page == pages_.end()) continue;
    const auto lost =
        static_cast<LaneMask>(page->second.written[word_in_page(word)] &
                              ~elements_within(word.value, from.value, from.value + bytes));
    if (lost == 0) continue;
    const std::size_t finding =
        findings_.report(by_host(Hazard::kHostPartialWrite, from, bytes), [](const Extent& extent) {
          return fmt::format("The host writes {}, which is not whole words, beside other data.\n{}",
                             extent.address_range(), entry_of(Hazard::kHostPartialWrite).effect);
        });
    taint_at(page->second, word) |= {findings_.label(finding), lost};
  }
}

Taint& MemoryTaint::taint_at(Page& page, Address word) {
  if (!page.taints) {
    page.taints = std::make_unique<std::array<Taint, kPageWords>>();
    tainted_pages_.push_back(page_of(word));
  }
  return (*page.taints)[word_in_page(word)];
}

MemoryTaint& MemoryTaint::serving(NodeId unit, Address first, std::size_t words) {
  if (!program_.l2_window(unit).holds(first, words)) return *this;
  std::unique_ptr<MemoryTaint>& store = l2_stores_[unit];
  if (!store) store = std::make_unique<MemoryTaint>(program_, findings_, kL2Bytes);
  return *store;
}

bool MemoryTaint::is_clean(Address from, std::size_t words) const {
  while (words != 0) {
    const Page* page = find(from);
    if (page == nullptr || page->taints) return false;
    const std::size_t count = std::min(words, kPageWords - word_in_page(from));
    static constexpr auto kWhole = [] {
      std::array<LaneMask, kPageWords> all{};
      all.fill(kAllLanes);
      return all;
    }();
    if (!std::equal(kWhole.begin(), kWhole.begin() + count, &page->written[word_in_page(from)]))
      return false;
    words -= count;
    from = from + count * kWordBytes;
  }
  return true;
}

Taint MemoryTaint::read(Address word, const Origin* reader) {
  const Page* page = find(word);
  Taint taint = page != nullptr && page->taints ? (*page->taints)[word_in_page(word)] : Taint{};
  const auto unwritten =
      static_cast<LaneMask>(page != nullptr ? ~page->written[word_in_page(word)] : kAllLanes);
  if (unwritten == 0 || reader == nullptr) return taint;
  const auto first = static_cast<std::int64_t>(word.word_aligned().value);
  const Sighting sighting{.hazard = Hazard::kUnwrittenRead,
                          .blamed = *reader,
                          .extent = {first, first + static_cast<std::int64_t>(kWordBytes) - 1}};
  const std::size_t finding = findings_.report(sighting, [](const Extent& extent) {
    return fmt::format("It reads memory within {} that nothing has written.",
                       extent.address_range());
  });
  return taint | Taint{findings_.label(finding), unwritten};
}

void MemoryTaint::write(Address word, Taint taint) {
  Page& page = page_at(word);
  page.written[word_in_page(word)] = kAllLanes;
  if (taint || page.taints) taint_at(page, word) = taint;
}

void MemoryTaint::write_clean(Address from, std::uint64_t bytes) {
  const std::uint64_t end = from.value + bytes;
  for (std::uint64_t word = from.word_aligned().value; word < end;) {
    Page& page = pages_[page_of({word})];
    if (word % kPageBytes == 0 && word >= from.value && word + kPageBytes <= end && !page.taints) {
      page.written.fill(kAllLanes);
      word += kPageBytes;
      continue;
    }
    for (std::size_t index = word_in_page({word}); index < kPageWords && word < end;
         ++index, word += kWordBytes) {
      const bool is_whole = word >= from.value && word + kWordBytes <= end;
      const LaneMask elements = is_whole ? kAllLanes : elements_within(word, from.value, end);
      page.written[index] |= elements;
      if (page.taints) (*page.taints)[index] = (*page.taints)[index].within(~unsigned{elements});
    }
  }
}

void MemoryTaint::host_read(Address from, std::uint64_t bytes) {
  for (const std::uint64_t number : tainted_pages_) {
    std::uint64_t word = number * kPageBytes;
    if (word >= from.value + bytes || word + kPageBytes <= from.value) continue;
    for (const Taint& taint : *pages_[number].taints) {
      if (const Taint seen = taint.within(elements_within(word, from.value, from.value + bytes))) {
        findings_.reach_result(seen.labels,
                               {std::popcount(seen.lanes), {word}, {word + kWordBytes - 1}});
      }
      word += kWordBytes;
    }
  }
}

}  // namespace ktsim
