// An RV32IM hart with counters and `wfi`: its state, and what one instruction does to it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace ktsim::rv32 {

struct Hart {
  std::uint32_t pc = 0;
  std::array<std::uint32_t, 32> x{};

  friend bool operator==(const Hart&, const Hart&) = default;
};

/// Accesses are aligned, and of 1, 2 or 4 bytes. False means that nothing takes this one.
class Bus {
 public:
  virtual ~Bus() = default;
  virtual bool load(std::uint32_t address, unsigned bytes, std::uint32_t& value) = 0;
  virtual bool store(std::uint32_t address, unsigned bytes, std::uint32_t value) = 0;
  /// The cycles and the instructions before this one.
  virtual std::uint64_t cycles() = 0;
  virtual std::uint64_t instructions() = 0;
  /// Returns once an interrupt is pending.
  virtual void wait_for_interrupt() = 0;
};

/// There are no privileged modes, so nothing handles one: the hart stays as it was before.
struct Trap {
  enum class Cause : std::uint8_t {
    kIllegal,
    kCall,
    kMisalignedJump,
    kMisalignedAccess,
    kWildAccess,
    kWildFetch
  };

  Cause cause{};
  std::uint32_t address = 0;
};

/// Runs `word` as the instruction at the hart's pc.
std::optional<Trap> execute(Hart& hart, Bus& bus, std::uint32_t word);

/// As in `lw a0, 8(sp)`. A jump shows its target. What is no instruction is a `.word`.
std::string to_text(std::uint32_t word, std::uint32_t pc);
std::string to_string(const Trap& trap);

}  // namespace ktsim::rv32
