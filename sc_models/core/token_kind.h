// A token of one's own in a map, for a unit that is seated there or is a `UnitModel`.
#pragma once

#include <string>

#include "isa/machine/unit_kind.h"
#include "isa/unit/unit_model.h"

namespace ktsim {

/// As `add_unit_kind`, but a token that is known is left as it is, unless it is given a `model`.
NodeKind add_token(const std::string& token, MakeUnitModel model = {});

/// For a model whose constructor takes nothing.
template <class Model>
NodeKind add_token(const std::string& token) {
  return add_token(token, [](int /*mesh*/, NodeId /*node*/) { return std::make_unique<Model>(); });
}

}  // namespace ktsim
