// Verdicts as a plugin of Nagios gives them.
#pragma once

#include <span>

#include "check/finding.h"

namespace ibx::check {

// Each is its exit status.
enum class PluginState : uint8_t { ok, warning, critical, unknown };

// Findings milder than `fail_on` leave it OK.
PluginState plugin_state_of(std::span<const Verdict> verdicts, Severity fail_on);

// "IB WARNING - mlx5_0:1: 1 warning; worst: ... | errors=0 ...". Each verdict has a name.
std::string plugin_headline(PluginState state, std::span<const std::string> names, std::span<const Verdict> verdicts);
// The first line where there is no verdict.
std::string plugin_headline(PluginState state, std::string_view message);
// A bar would begin the performance data.
std::string without_bars(std::string text);

}  // namespace ibx::check
