// Follows the output through the program's reads.
#include "testbench/assembly/tensor_files.h"

namespace ktsim {
namespace {

std::string file_name(const assembly::Tensor& tensor) { return tensor.name + ".npy"; }

}  // namespace

std::set<std::string> TensorFiles::names() const {
  std::set<std::string> all;
  for (const auto& [op, tensor] : program_.tensors) {
    if (std::holds_alternative<ReadOp>(program_.capture.ops.at(op))) all.insert(file_name(tensor));
  }
  return all;
}

void TensorFiles::take(std::span<const std::byte> bytes) {
  for (; !bytes.empty(); ++op_) {
    const auto* read = std::get_if<ReadOp>(&program_.capture.ops.at(op_));
    if (read == nullptr) continue;
    const auto tensor = program_.tensors.find(op_);
    const auto piece = bytes.first(std::min<std::uint64_t>(bytes.size(), read->size - taken_));
    bytes = bytes.subspan(piece.size());
    if (tensor != program_.tensors.end()) packed_.insert(packed_.end(), piece.begin(), piece.end());
    if ((taken_ += piece.size()) < read->size) return;
    if (tensor != program_.tensors.end())
      files_[file_name(tensor->second)] = tensor->second.to_npy(packed_);
    packed_.clear();
    taken_ = 0;
  }
}

}  // namespace ktsim
