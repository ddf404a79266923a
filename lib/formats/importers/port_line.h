// The syntax of the listings that have a line for each port: those of `ibnetdiscover -p` and of iblinkinfo.
#pragma once

#include <optional>
#include <string_view>

#include "base/result.h"
#include "wire/link_rate.h"

// The views point into the line.
namespace ibx::port_line {

struct ListedPort {
  std::optional<NodeType> type;
  Guid guid{};  // the port's; zero where the line does not say
  Lid lid{};
  PortNumber port = 0;
  std::string_view name;
};

struct Entry {
  ListedPort near;
  std::optional<ListedPort> far;
  LinkRate rate;
  std::optional<LinkRate> could_be;  // the best that both ends support, where that is more than `rate`
  PortState state = PortState::no_change;
  PhysicalState physical_state = PhysicalState::no_change;
};

// SW 2 1 0x0002c90300000100 4x EDR - CA 1 1 0x0002c90300000001 ( 'leaf' - 'host' )
bool is_of_port_list(std::string_view line);
Result<Entry> parse_of_port_list(std::string_view line);

// 2 1[  ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 1 1[  ] "host" ( )
bool is_of_link_list(std::string_view line);
// `heading` is the node that the line stands under; with --line there is none.
Result<Entry> parse_of_link_list(std::string_view line, const std::optional<ListedPort>& heading);
// Switch: 0x0002c90300000100 leaf:
std::optional<ListedPort> parse_heading(std::string_view line);

}  // namespace ibx::port_line
