#include "applets/common/commands/lacking_tools.h"

#include <fmt/format.h>

#include <array>

namespace ibx::applets {
namespace {

struct LackingTool {
  std::string_view name, nearest, which;
};

constexpr std::array lacking_tools{
    LackingTool{"smpdump", "smpquery", "reads an attribute by its name"},
    LackingTool{"vendstat", "perfquery", "reads a port's standard counters"},
    LackingTool{"ibccquery", "perfquery", "reads congestion counters, but no settings"},
    LackingTool{"ibccconfig", "perfquery", "reads congestion counters; the subnet manager can set congestion control"},
    LackingTool{"ibsysstat", "ibping", "tells whether a host answers, and its name"},
    LackingTool{"ibcacheedit", "discover --cache FILE", "writes a new cache"},
    LackingTool{"check_lft_balance", "routes", "checks the forwarding tables and their balance"},
    LackingTool{"ibfindnodesusing", "routes", "counts the paths on the links"},
    LackingTool{"ibidsverify", "check", "finds duplicate LIDs and GUIDs"},
};

}  // namespace

std::optional<std::string> advice_on_lacking_tool(std::string_view name) {
  // Upstream's Perl scripts have the ending, and Debian's do not.
  if (name.ends_with(".pl")) name.remove_suffix(3);
  for (const LackingTool& tool : lacking_tools) {
    if (tool.name != name) continue;
    return fmt::format("the stock tool {} is not part of ibx; the nearest is 'ibx {}', which {}", name, tool.nearest,
                       tool.which);
  }
  return std::nullopt;
}

}  // namespace ibx::applets
