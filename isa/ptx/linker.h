// Gives the variables and the functions of a module their addresses, as the entry comes to need
// them.
#pragma once

#include "isa/ptx/kernel.h"
#include "isa/ptx/syntax.h"

namespace ktsim::ptx {

constexpr std::uint64_t aligned(std::uint64_t offset, std::uint64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

class Linker {
 public:
  Linker(const syntax::Module& module, const syntax::Function& entry);

  /// Decodes the entry, and each function that it or they name.
  Kernel link() &&;

  /// As far as it has come, for an instruction to note what it needs of a launch.
  [[nodiscard]] Kernel& kernel() { return kernel_; }
  [[nodiscard]] const syntax::Module& module() const { return module_; }
  [[nodiscard]] const std::string& file() const { return module_.file; }
  /// Of a variable that is in no frame, within its space.
  std::uint64_t address_of(const syntax::Declaration& variable);
  /// Within `Window::kFunctions`, it is the function's index in the kernel.
  std::uint64_t address_of(const syntax::Function& function);
  void note_shared_access(int bytes) {
    kernel_.shared_grain = std::min(kernel_.shared_grain, bytes);
  }

 private:
  void add_function(const syntax::Function& source);
  void place_arguments(const syntax::Function& entry);
  void place_shared(const syntax::Function& entry);
  void initialise(Variable& variable, const syntax::Declaration& declaration,
                  const syntax::Term& term, std::size_t depth);
  std::uint64_t initial_bits(const syntax::Declaration& declaration, const syntax::Term& term);

  const syntax::Module& module_;
  Kernel kernel_;
  std::vector<const syntax::Function*> functions_;
  std::map<const syntax::Function*, std::size_t> function_indices_;
  std::map<const syntax::Declaration*, std::uint64_t> addresses_;
  std::vector<const syntax::Declaration*> variables_;
  std::uint64_t next_variable_ = base_of(Window::kModule);
  std::uint64_t variable_bytes_ = 0;
};

}  // namespace ktsim::ptx
