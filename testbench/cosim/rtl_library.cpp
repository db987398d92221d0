// Asks a shared library for its designs.
#include "testbench/cosim/rtl_library.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "isa/base/error.h"

namespace ktsim {

std::vector<RtlNode> load_rtl(const std::filesystem::path& library) {
  void* handle = ::dlopen(std::filesystem::absolute(library).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr)
    throw InputError(fmt::format("{}: cannot load it: {}", library.string(), ::dlerror()));
  const auto list = reinterpret_cast<bool (*)(std::size_t, std::vector<RtlNode>*)>(
      ::dlsym(handle, "ktsim_rtl_nodes"));
  std::vector<RtlNode> nodes;
  if (list == nullptr || !list(kRtlLibraryVersion, &nodes)) {
    throw InputError(library.string() +
                     ": build it with the LIBRARY option of this ktsim's ktsim_add_rtl");
  }
  return nodes;
}

}  // namespace ktsim
