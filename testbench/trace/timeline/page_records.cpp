// Gathers records into chunks, and compresses and outlines those of a long run.
#include "testbench/trace/timeline/page_records.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <new>
#include <span>

#include "testbench/io/json.h"

namespace ktsim::timeline {
namespace {

constexpr Cycles kStretchesAChunk = 24;

std::string record_json(const Slice& slice) {
  const bool is_cut = slice.cut_before != 0 || slice.cut_after != 0;
  const std::string cut = is_cut ? fmt::format(",{},{}", slice.cut_before, slice.cut_after) : "";
  return fmt::format("[\"slice\",{},{},{},\"{}\",{},{},{},\"{}\",{}{}],\n", slice.track,
                     slice.begin.count, slice.end - slice.begin, slice.category,
                     json_string(slice.name), json_string(slice.text), slice.flit, slice.counted,
                     slice.count, cut);
}

std::string record_json(const Marker& marker) {
  return fmt::format("[\"marker\",{},{},\"{}\",{},{}],\n", marker.at.track, marker.at.cycle.count,
                     marker.category, json_string(marker.name), json_string(marker.text));
}

std::string record_json(const Sample& sample) {
  return fmt::format("[\"value\",{},{},{}],\n", sample.at.track, sample.at.cycle.count,
                     sample.value);
}

/// One slice in place of several, named as the longest of them together.
Slice merged(std::span<const Slice> slices) {
  std::map<std::string_view, Cycles> by_name;
  Slice all{slices.front().track, kNever, {}, "outline", {}, "zoom in for its parts", -1, "filled"};
  for (const Slice& slice : slices) {
    all.begin = std::min(all.begin, slice.begin);
    all.end = std::max(all.end, slice.end);
    all.count += slice.end - slice.begin;
    by_name[slice.name] += slice.end - slice.begin;
  }
  all.name = std::ranges::max_element(by_name, {}, [](auto& each) { return each.second; })->first;
  return all;
}

/// As zlib's stream, in base 64 without padding.
std::string packed_text(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::vector<Bytef> bytes(size);
  if (compress2(bytes.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(), 4) !=
      Z_OK)
    throw std::bad_alloc();
  using namespace boost::archive::iterators;
  using Base64 = base64_from_binary<transform_width<const Bytef*, 6, 8>>;
  return {Base64(bytes.data()), Base64(bytes.data() + size)};
}

}  // namespace

void PageRecords::write(const Track& track) {
  file_.write(fmt::format("[\"track\",{},{},{},\"{}\"],\n", track.id, json_string(track.group_name),
                          json_string(track.name), track.unit));
}

void PageRecords::write(const Slice& slice) {
  if (slice.category == "round" || slice.category == "region" || slice.category == "call")
    return file_.write(record_json(slice));
  if (Chunk* chunk = admit(slice.begin, slice.end)) {
    chunk->text += record_json(slice);
    chunk->slices[slice.track].push_back({slice.track, slice.begin, slice.end, {}, slice.name});
  }
}

void PageRecords::write(const Arrow& arrow) {
  if (Chunk* chunk = admit(arrow.to.cycle, arrow.to.cycle + 1)) {
    chunk->text += fmt::format("[\"arrow\",{},{},{},{}],\n", arrow.from.track,
                               arrow.from.cycle.count, arrow.to.track, arrow.to.cycle.count);
  }
}

void PageRecords::write(const Marker& marker) {
  if (marker.category == "finding") return file_.write(record_json(marker));
  if (Chunk* chunk = admit(marker.at.cycle, marker.at.cycle + 1)) {
    chunk->text += record_json(marker);
    chunk->markers[marker.at.track].push_back(marker);
  }
}

void PageRecords::write(const Sample& sample) {
  if (Chunk* chunk = admit(sample.at.cycle, sample.at.cycle + 1)) {
    chunk->text += record_json(sample);
    chunk->samples[sample.at.track].push_back(sample);
  }
}

void PageRecords::finish() {
  if (packs_) pack_all();
  for (const Chunk& chunk : chunks_) file_.write(chunk.text);
}

PageRecords::Chunk* PageRecords::admit(Cycle begin, Cycle end) {
  // Slices come when they end. Those under way at the limit still get in, so none is missing.
  if (records_ >= limits_.most_records && begin >= detail_end_) {
    is_cut_ = true;
    return nullptr;
  }
  detail_end_ = std::max(detail_end_, begin + 1);
  if (records_++ % limits_.chunk_records == 0) {
    packs_ = packs_ || chunks_.size() == limits_.plain_chunks;
    if (packs_) pack_all();
    chunks_.emplace_back();
  }
  Chunk& chunk = chunks_.back();
  chunk.begin = std::min(chunk.begin, begin);
  chunk.end = std::max(chunk.end, end);
  return &chunk;
}

void PageRecords::pack_all() {
  for (const Chunk& chunk : std::exchange(chunks_, {})) {
    file_.write(fmt::format("[\"chunk\",0,{},{},\"{}\",[\n{}[\"end\"]]],\n", chunk.begin.count,
                            chunk.end.count, packed_text(chunk.text), chunk.outline()));
  }
}

std::string PageRecords::Chunk::outline() const {
  const Cycles stretch = (end - begin) / kStretchesAChunk + 1;
  const auto for_each_stretch = [&](const auto& by_track, const auto& cycle_of, const auto& take) {
    for (const auto& [track, records] : by_track) {
      for (auto first = records.begin(); first != records.end();) {
        const auto last = std::find_if(first, records.end(), [&](const auto& record) {
          return cycle_of(record) - cycle_of(*first) >= stretch;
        });
        take(std::span(first, last));
        first = last;
      }
    }
  };
  const auto point_of = [](const auto& record) { return record.at.cycle; };
  std::string json;
  for_each_stretch(
      slices, [](const Slice& slice) { return slice.begin; },
      [&](auto some) { json += record_json(merged(some)); });
  for_each_stretch(markers, point_of, [&](auto some) { json += record_json(some.front()); });
  // A counter keeps its highest value, and the one that it is left with.
  for_each_stretch(samples, point_of, [&](auto some) {
    const double highest = std::ranges::max(some, {}, &Sample::value).value;
    json += record_json(Sample{some.front().at, highest});
    if (some.back().value != highest) json += record_json(some.back());
  });
  return json;
}

}  // namespace ktsim::timeline
