// The values of a record's fields, as assembly gives them.
#pragma once

#include "isa/machine/instruction_set.h"
#include "testbench/assembly/expression.h"

namespace ktsim::assembly {

/// Throws `InputError` unless the value fits.
std::uint64_t raw_of(const FieldLayout& field, const Value& value);
/// Takes the name of a value, if one comes next.
std::optional<std::uint64_t> take_value_name(const FieldLayout& field, Scanner& line);

/// The name is that of one of the fields.
const FieldLayout& field_named(const std::vector<FieldLayout>& fields, std::string_view name);

}  // namespace ktsim::assembly
