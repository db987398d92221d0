// Moves, loads and stores.
#include <algorithm>
#include <cstring>

#include "isa/ptx/instruction_table.h"

namespace ktsim::ptx {
namespace {

/// Calls `use` with a zero of the unsigned type that has this many bytes.
template <class Use>
Action by_size(int bytes, const Use& use) {
  if (bytes == 1) return use(std::uint8_t{});
  if (bytes == 2) return use(std::uint16_t{});
  return bytes == 4 ? use(std::uint32_t{}) : use(std::uint64_t{});
}

Type type_in_memory(Decoder& decoder) {
  const Type type = decoder.type();
  if (type.bits < 8) decoder.fail("memory holds no type that is smaller than a byte");
  return type;
}

Action load(Decoder& decoder) {
  decoder.take_memory_hints();
  const Space space = decoder.space();
  const int count = decoder.vector_size();
  const Type type = type_in_memory(decoder);
  const std::vector<Row> targets = decoder.targets(0, count);
  const AddressOperand address = decoder.address(1, space, count * type.bytes());
  return by_size(type.bytes(), [&]<class Element>(Element) -> Action {
    return [=](Warp& warp) {
      const Access access = warp.access_at(address, Access::Kind::kLoad, count * sizeof(Element));
      const Pointers pointers = warp.reach(access);
      for (std::size_t offset = 0; const Row target : targets) {
        Lanes& values = warp[target];
        for_each_hot_lane(access.lanes, [&](int lane) {
          Element element;
          std::memcpy(&element, pointers[lane] + offset, sizeof element);
          values[lane] = element;
        });
        for_each_lane(type.is_signed() ? access.lanes : 0,
                      [&](int lane) { values[lane] = type.extend(values[lane]); });
        for_each_lane(warp.tracks_provenance() ? access.lanes : 0, [&](int lane) {
          warp.note_load(target, lane, access.space, access.addresses[lane] + offset,
                         sizeof(Element));
        });
        offset += sizeof(Element);
      }
    };
  });
}

Action store(Decoder& decoder) {
  decoder.take_memory_hints();
  const Space space = decoder.space();
  const int count = decoder.vector_size();
  const Type type = type_in_memory(decoder);
  const AddressOperand address = decoder.address(0, space, count * type.bytes());
  const std::vector<Row> sources = decoder.sources(1, type, count);
  return by_size(type.bytes(), [&]<class Element>(Element) -> Action {
    return [=](Warp& warp) {
      const Stored stored = [&](int lane, std::byte* to) {
        for (const Row source : sources) {
          std::memcpy(to, &warp[source][lane], sizeof(Element));
          to += sizeof(Element);
        }
      };
      Access access = warp.access_at(address, Access::Kind::kStore, count * sizeof(Element));
      access.stored = &stored;
      // Element by element is quicker than `Warp::store`.
      const Pointers pointers = warp.reach(access);
      for (std::size_t offset = 0; const Row source : sources) {
        const Lanes& values = warp[source];
        for_each_hot_lane(warp.active(), [&](int lane) {
          std::memcpy(pointers[lane] + offset, &values[lane], sizeof(Element));
        });
        offset += sizeof(Element);
      }
    };
  });
}

/// `prefetch`, `applypriority` and `discard`. There are no caches.
Action advise_cache(Decoder& decoder) {
  decoder.take_one_of({"L1", "L2"});
  decoder.take_memory_hints();
  decoder.address(0, decoder.space(), 4);
  if (!decoder.opcode().starts_with("prefetch")) decoder.integer(1);
  return nothing();
}

/// A policy is opaque, and nothing looks at it.
Action create_policy(Decoder& decoder) {
  decoder.require_one_of({"fractional", "range", "cvt"});
  decoder.require_one_of({"b64"});
  decoder.take("global");
  decoder.take("L2");
  decoder.take_memory_hints();
  for (std::size_t index = 1; index < decoder.operands(); ++index) decoder.term(index);
  return lanewise([] { return 0; }, decoder.target(0));
}

/// Packs several registers into one, or takes one apart.
Action repack(const std::vector<Row>& targets, const std::vector<Row>& sources, Type part) {
  const bool packs = targets.size() == 1;
  return [=](Warp& warp) {
    Lanes whole = packs ? Lanes{} : warp[sources.front()];
    for (int low = 0; const Row row : packs ? sources : targets) {
      Lanes& values = warp[row];
      if (packs) {
        for (int lane = 0; lane < kWarpSize; ++lane)
          whole[lane] |= (values[lane] & part.mask()) << low;
      } else {
        for_each_lane(warp.active(), [&](int lane) { values[lane] = whole[lane] >> low; });
      }
      if (warp.tracks_provenance() && packs)
        warp.note_move(targets.front(), low / 8, row, 0, part.bytes());
      if (warp.tracks_provenance() && !packs)
        warp.note_move(row, 0, sources.front(), low / 8, part.bytes());
      low += part.bits;
    }
    if (packs)
      for_each_lane(warp.active(), [&](int lane) { warp[targets.front()][lane] = whole[lane]; });
  };
}

Action move(Decoder& decoder) {
  const int count = decoder.vector_size();
  const Type type = decoder.type();
  const std::vector<Row> targets = decoder.targets(0);
  if (const std::string& name = decoder.term(1).name;
      name == "%clock" || name == "%clock64" || name == "%globaltimer") {
    // It only counts the warp's statements.
    return [target = targets.front()](Warp& warp) {
      for_each_lane(warp.active(), [&](int lane) { warp[target][lane] = warp.statements_run(); });
    };
  }
  const std::vector<Row> sources = decoder.sources(1, type);
  const auto parts = static_cast<int>(std::max(targets.size(), sources.size()));
  if (count == 1 && parts > 1 && std::min(targets.size(), sources.size()) == 1 &&
      type.width() % (8 * parts) == 0)
    return repack(targets, sources, {Type::Kind::kBits, type.width() / parts});
  if (std::ssize(targets) != count || std::ssize(sources) != count)
    decoder.fail("the operands differ in size");
  return [=](Warp& warp) {
    std::array<Lanes, 8> values;
    for (int index = 0; index < count; ++index) values[index] = warp[sources[index]];
    for (int index = 0; index < count; ++index) {
      Lanes& target = warp[targets[index]];
      if (warp.active() == kWholeWarp) {
        target = values[index];
      } else {
        for_each_lane(warp.active(), [&](int lane) { target[lane] = values[index][lane]; });
      }
      if (warp.tracks_provenance())
        warp.note_move(targets[index], 0, sources[index], 0, type.bytes());
    }
  };
}

/// Only these two spaces have addresses of their own.
std::uint64_t window_base(Space space) {
  return space == Space::kShared  ? base_of(Window::kShared)
         : space == Space::kLocal ? base_of(Window::kLocal)
                                  : 0;
}

Action convert_address(Decoder& decoder) {
  const bool narrows = decoder.take("to");
  const std::uint64_t base = window_base(decoder.space());
  const Type type = decoder.type();
  const std::uint64_t mask = base != 0 ? UINT32_MAX : UINT64_MAX;
  return lanewise(
      [=](std::uint64_t address) { return narrows ? address - base : (address & mask) + base; },
      decoder.target(0), decoder.source(1, type));
}

Action is_space(Decoder& decoder) {
  const Space space = decoder.space();
  const Window first = space == Space::kShared      ? Window::kShared
                       : space == Space::kLocal     ? Window::kLocal
                       : space == Space::kParameter ? Window::kArguments
                       : space == Space::kConstant  ? Window::kModule
                                                    : Window::kGlobal;
  const Window last = space == Space::kGlobal ? Window::kArguments : first;
  return lanewise(
      [=](std::uint64_t address) {
        return window_of(address) >= first && window_of(address) <= last;
      },
      decoder.target(0), decoder.source(1, kB64));
}

constexpr auto kMemoryInstructions = std::to_array<Instruction>({
    {"ld", load},
    {"ldu", load},
    {"st", store},
    {"cp", copy_async},
    {"alloca", allocate_on_stack},
    {"stacksave", save_stack},
    {"stackrestore", restore_stack},
    {"prefetch", advise_cache},
    {"prefetchu", advise_cache},
    {"applypriority", advise_cache},
    {"discard", advise_cache},
    {"createpolicy", create_policy},
    {"mov", move},
    {"cvta", convert_address},
    {"isspacep", is_space},
});

}  // namespace

Family memory_instructions() { return kMemoryInstructions; }

}  // namespace ktsim::ptx
