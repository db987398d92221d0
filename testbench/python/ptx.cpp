// The PTX unit. python/ktsim/ptx.py gives all of this its public shape.
#include <pybind11/stl.h>

#include <algorithm>
#include <utility>

#include "isa/base/error.h"
#include "isa/ptx/block.h"
#include "testbench/io/output_directory.h"
#include "testbench/ptx/arguments.h"
#include "testbench/ptx/capture.h"
#include "testbench/ptx/report.h"
#include "testbench/python/module.h"

namespace ktsim::python {
namespace {

using Point = std::array<std::uint32_t, 3>;

ptx::Dim3 dim3(Point point) { return {point[0], point[1], point[2]}; }
py::tuple tuple_of(ptx::Dim3 point) { return py::make_tuple(point.x, point.y, point.z); }

py::bytearray copy_out(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::vector<std::byte> copy_in(const py::buffer& data) {
  const Buffer buffer(data, Buffer::kRead);
  return {buffer.bytes().begin(), buffer.bytes().end()};
}

/// The block as one call of a hook or a replacement sees it. Python may keep it for longer.
class Visit {
 public:
  explicit Visit(ptx::Block& block) : block_(&block) {}

  void end() { block_ = nullptr; }

  [[nodiscard]] ptx::Block& block() const {
    if (block_ == nullptr)
      throw InputError("a Warp or a Block works only until the function that got it returns");
    return *block_;
  }

  [[nodiscard]] ptx::Warp& warp(std::size_t index) const {
    if (index >= block().warps().size()) throw InputError("the block has no such warp");
    return block().warps()[index];
  }

  [[nodiscard]] std::span<std::byte> memory(const std::string& name, std::uint64_t address,
                                            std::uint64_t size) const {
    const auto space = ptx::space_named(name);
    if (!space) throw InputError("space is '" + name + "', not global, shared, const or param");
    if (space == ptx::Space::kParameter) address += base_of(ptx::Window::kArguments);
    return block().memory(*space, address, size);
  }

  [[nodiscard]] py::bytearray read(const std::string& space, std::uint64_t address,
                                   std::uint64_t size) const {
    // `Block::memory` takes shared bytes for written, so a mere look would hide a finding.
    const std::span<const std::byte> shared = block().shared().bytes();
    if (space == "shared" && address <= shared.size() && size <= shared.size() - address)
      return copy_out(shared.subspan(address, size));
    return copy_out(memory(space, address, size));
  }

  void write(const std::string& space, std::uint64_t address, const py::buffer& data) const {
    const Buffer buffer(data, Buffer::kRead);
    std::ranges::copy(buffer.bytes(), memory(space, address, buffer.bytes().size()).begin());
  }

  [[nodiscard]] py::list live_warps() const {
    py::list indices;
    for (const ptx::Warp& one : block().warps()) {
      if (one.live() != 0) indices.append(one.index());
    }
    return indices;
  }

  [[nodiscard]] py::list provenance(std::size_t index, const std::string& name, int lane) const {
    py::list sources;
    for (const ptx::Source& source : warp(index).provenance(name, lane))
      sources.append(py::make_tuple(source.line, to_string(source.space), source.address));
    return sources;
  }

  void write_register(std::size_t index, const std::string& name, const ptx::Lanes& values) const {
    warp(index).write(name, values);
  }

 private:
  ptx::Block* block_;
};

/// Calls `function(visit, more...)` from within a run.
template <class... More>
void call(py::handle function, ptx::Block& block, const More&... more) {
  with_gil([&] {
    const py::object visit = py::cast(Visit(block));
    const std::unique_ptr<Visit, void (*)(Visit*)> scope(visit.cast<Visit*>(),
                                                         [](Visit* over) { over->end(); });
    function(visit, more...);
  });
}

/// A first line, a last line, and a function that the caller keeps alive.
using Ranges = std::vector<std::tuple<int, int, py::function>>;

void add_hooks(ptx::Options& options, const Ranges& ranges, decltype(&ptx::Hook::before) when) {
  for (const auto& [first, last, function] : ranges) {
    ptx::Hook& hook = options.hooks.emplace_back(ptx::Hook{first, last});
    hook.*when = [function = py::handle(function)](ptx::Warp& warp, const ptx::Statement& at) {
      call(function, warp.block(), warp.index(), at.line, at.text, at.opcode);
    };
  }
}

/// By handle, the fields of a `ptx::Image`.
using Images = std::map<std::uint64_t, std::tuple<std::uint64_t, int, int, int, int, bool, bool>>;

Images images_out(const std::map<std::uint64_t, ptx::Image>& images) {
  Images all;
  for (const auto& [handle, one] : images)
    all[handle] = {one.address, one.width,     one.height,       one.channels,
                   one.bits,    one.is_linear, one.is_normalised};
  return all;
}

std::map<std::uint64_t, ptx::Image> images_in(const Images& images) {
  std::map<std::uint64_t, ptx::Image> all;
  for (const auto& [handle, fields] : images)
    all[handle] = std::apply([](auto... each) { return ptx::Image{each...}; }, fields);
  return all;
}

py::dict symbols_out(const ptx::Launch& launch) {
  py::dict all;
  for (const auto& [name, bytes] : launch.symbols)
    all[py::str(py::bytes(name).attr("decode")("utf-8", "replace"))] = copy_out(bytes);
  return all;
}

py::tuple signature_out(const ptx::Signature& signature) {
  py::list parameters;
  for (const ptx::Parameter& one : signature.parameters)
    parameters.append(
        py::make_tuple(one.name, one.type(), one.offset, one.bytes(), one.is_pointer));
  const std::optional<ptx::Dim3> block = signature.required_block;
  return py::make_tuple(signature.name, py::tuple(parameters),
                        block ? py::object(tuple_of(*block)) : py::none(), signature.most_threads,
                        signature.static_shared_bytes, signature.has_dynamic_shared,
                        to_string(signature));
}

/// Each is a float, bytes, an address in a tuple, or a magnitude and whether it is negative.
py::bytearray pack(const ptx::Kernel& kernel, const py::list& values) {
  std::vector<ptx::Argument> arguments;
  for (const py::handle value : values) {
    if (py::isinstance<py::float_>(value)) {
      arguments.emplace_back(value.cast<double>());
    } else if (!py::isinstance<py::tuple>(value)) {
      arguments.emplace_back(copy_in(value.cast<py::buffer>()));
    } else if (const auto items = value.cast<std::vector<std::uint64_t>>(); items.size() == 1) {
      arguments.emplace_back(ptx::Pointer{items.front()});
    } else {
      arguments.emplace_back(ptx::Integer{items.at(0), items.at(1) != 0});
    }
  }
  return copy_out(pack_arguments(kernel.signature, arguments));
}

void save_launch(const std::string& path, const ptx::Launch& launch, const std::string& entry,
                 bool force) {
  if (!force) ptx::check_no_capture(path, "pass force=True");
  OutputDirectory directory(path);
  write_capture(directory, launch, entry);
  directory.commit();
}

py::tuple load_launch(const std::string& directory) {
  ptx::Launch launch;
  without_gil([&] { launch = ptx::load_launch(directory); });
  py::list allocations;
  for (const ptx::Allocation& one : launch.allocations)
    allocations.append(py::make_tuple(one.index, one.base, copy_out(one.bytes)));
  return py::make_tuple(tuple_of(launch.grid), tuple_of(launch.block), launch.dynamic_shared_bytes,
                        copy_out(launch.arguments), allocations, images_out(launch.textures),
                        images_out(launch.surfaces), symbols_out(launch));
}

ptx::Launch make_launch(Point grid, Point block, std::uint64_t shared, const py::buffer& arguments,
                        const std::vector<std::tuple<int, std::uint64_t, py::buffer>>& memory,
                        const Images& textures, const Images& surfaces,
                        const std::map<std::string, py::buffer>& symbols) {
  ptx::Launch launch;
  launch.grid = dim3(grid);
  launch.block = dim3(block);
  launch.dynamic_shared_bytes = shared;
  launch.arguments = copy_in(arguments);
  for (const auto& [index, base, data] : memory)
    launch.allocations.push_back({index, base, copy_in(data)});
  launch.textures = images_in(textures);
  launch.surfaces = images_in(surfaces);
  for (const auto& [name, data] : symbols) launch.symbols[name] = copy_in(data);
  return launch;
}

py::tuple run(const ptx::Kernel& kernel, ptx::Launch& launch, const std::vector<Point>& blocks,
              bool split16, std::optional<int> fraction_bits, int threads,
              std::optional<std::int64_t> statement_limit, bool provenance, const Ranges& before,
              const Ranges& after, const Ranges& replacements) {
  ptx::Options options{.mma = split16 ? ptx::MmaMode::kSplit16 : ptx::MmaMode::kExact,
                       .fraction_bits = fraction_bits,
                       .threads = threads,
                       .provenance = provenance,
                       .should_stop = interrupted};
  options.statement_limit = statement_limit.value_or(options.statement_limit);
  std::ranges::transform(blocks, std::back_inserter(options.blocks), dim3);
  add_hooks(options, before, &ptx::Hook::before);
  add_hooks(options, after, &ptx::Hook::after);
  for (const auto& [first, last, function] : replacements) {
    options.replacements.push_back(
        {first, last, [function = py::handle(function)](ptx::Block& at) { call(function, at); }});
  }
  ptx::Result result;
  without_gil([&] { result = ptx::run(kernel, launch, options); });
  py::dict memory;
  for (const ptx::Allocation& one : std::exchange(launch.allocations, {}))
    memory[py::int_(one.index)] = copy_out(one.bytes);
  return py::make_tuple(
      report_json_text(kernel, launch, options, result),
      py::bytes(findings_text(kernel, result) + summary_text(kernel, launch, result)),
      result.kernel_is_wrong(), memory, symbols_out(launch));
}

void bind_visit(py::module_& module) {
  py::class_<Visit>(module, "PtxVisit")
      .def("block", [](const Visit& visit) { return tuple_of(visit.block().id()); })
      .def("live_warps", &Visit::live_warps)
      .def("active", [](const Visit& visit, std::size_t warp) { return visit.warp(warp).active(); })
      .def("width",
           [](const Visit& visit, std::size_t warp, const std::string& name) {
             return visit.warp(warp).register_named(name).type.width();
           })
      .def("read_register",
           [](const Visit& visit, std::size_t warp, const std::string& name) {
             const ptx::Lanes values = visit.warp(warp).read(name);
             return copy_out(std::as_bytes(std::span(values)));
           })
      .def("write_register", &Visit::write_register)
      .def("provenance", &Visit::provenance)
      .def("read", &Visit::read)
      .def("write", &Visit::write);
}

}  // namespace

void bind_ptx(py::module_& module) {
  py::class_<ptx::Kernel>(module, "PtxKernel")
      .def(py::init(&ptx::load_kernel))
      .def(py::init([](const std::string& path, const std::string& entry) {
        ptx::Kernel kernel;
        without_gil([&] { kernel = ptx::load_kernel_file(path, entry); });
        return kernel;
      }))
      .def("signature", [](const ptx::Kernel& kernel) { return signature_out(kernel.signature); })
      .def("pack", pack)
      .def("statements", [](const ptx::Kernel& kernel) {
        py::list all;
        for (const ptx::Function& function : kernel.functions) {
          // The last is the decoder's own `ret`.
          for (const auto& one :
               std::span(function.statements.begin(), function.statements.end() - 1))
            all.append(py::make_tuple(one.line, one.text, one.opcode));
        }
        return all;
      });
  py::class_<ptx::Launch>(module, "PtxLaunch").def(py::init(&make_launch));
  bind_visit(module);
  module.def("load_ptx_launch", load_launch);
  module.def("save_ptx_launch", save_launch);
  module.def("default_ptx_base", ptx::default_base);
  module.def("list_ptx_entries", [](const std::string& path) {
    py::list all;
    for (const ptx::Signature& one : ptx::list_entries(std::filesystem::path(path)))
      all.append(signature_out(one));
    return all;
  });
  module.def("run_ptx", run);
}

}  // namespace ktsim::python
