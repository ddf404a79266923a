#pragma once

#include "base/json_writer.h"
#include "check/finding.h"

namespace ibx::applets::check {

void write_text(Output& out, std::string_view via, const ibx::check::Verdict& verdict, bool in_colour);
// The members of a fabric's object.
void write_json(JsonWriter& json, const ibx::check::Verdict& verdict);

}  // namespace ibx::applets::check
