#pragma once

#include "base/json_writer.h"
#include "impact/impact.h"

namespace ibx::impact {

// The hosts that are cut off or lose a rail, as one Slurm host list. Names that Slurm could take for something else are
// left out, and added to `unsafe`.
std::string hurt_hosts(std::span<const Impact> impacts, std::vector<std::string>& unsafe);
// The scontrol command that drains them. Empty if there are none.
std::string drain_command(const Impact& impact);

// `lists_jobs` says that jobs were given, so that it is worth saying if none is touched.
void write_text(Output& out, std::string_view via, const Impact& impact, bool lists_jobs = false);
// As members of an open object.
void write_json(JsonWriter& json, const Impact& impact);

}  // namespace ibx::impact
