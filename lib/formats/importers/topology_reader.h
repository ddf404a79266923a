#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "model/graph.h"

namespace ibx {

inline constexpr size_t max_topology_file_size = 256 * mebibyte;

// What to do about facts that a file does not give. A simulation needs them invented. A report must treat them as
// unknown.
enum class Unstated : uint8_t { invented, unknown };

struct ParsedTopology {
  // In the file's order, and never empty. The origin is the port that the file was initiated from; without that
  // line it is the first adapter with a cable, or else the first node.
  //
  // Every port of a switch has a PortInfo, and so has each cabled port of another node. LIDs are the file's, 65535
  // included, or 0. A cabled port is LinkUp, and Active if both ends have a unicast LID, else Init.
  // A cable with no rate is 4xSDR. A node with no GUID is given one, and one with no description is given its id.
  // With Unstated::unknown there are no states, no supported or enabled rates, and only the file's own rates.
  Graph graph;
  std::vector<std::string> ids;       // by node: "S-0002c90300000020", or "Switch1" in ibsim's short form
  std::vector<std::string> warnings;  // each begins with the file's name
};

// Reads what ibnetdiscover or ibdiagnet wrote, or ibsim's short form, of at most max_nodes and max_ports.
// Refuses a file that is cut off or that contradicts itself, and names the line.
Result<ParsedTopology> parse_topology(std::string_view text, std::string_view file_name,
                                      Unstated unstated = Unstated::invented);
Result<ParsedTopology> read_topology_file(const std::string& path);

}  // namespace ibx
