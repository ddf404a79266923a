#pragma once

#include "check/evidence/layout.h"
#include "check/finding.h"

namespace ibx::check {

// Makes one finding of those that have one cause, as the table of kinds allows. Without a layout, nothing is known of
// how many cables a switch or host has.
std::vector<Finding> fold(std::vector<Finding> findings, const Layout* layout);

}  // namespace ibx::check
