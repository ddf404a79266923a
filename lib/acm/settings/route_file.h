#pragma once

#include <map>
#include <vector>

#include "acm/settings/settings_file.h"
#include "base/ids.h"

namespace ibx::acm {

// A dump of path records in the format opensm_full_v1: a section for each port, with a row for each destination.
struct RouteDump {
  struct Row {
    Lid destination{};
    uint8_t sl = 0, mtu = 0, rate = 0;  // as coded in a PathRecord
  };
  struct Section {
    Guid guid{};
    std::vector<Row> rows;
  };

  std::map<Lid, Section> sections;  // by base LID
};

// A whole fabric's rows grow with the square of its size, so only those of the ports in `sources` are kept.
Result<RouteDump> parse_route_file(std::string_view text, std::string_view file_name, std::span<const Guid> sources,
                                   Warnings& warnings);

}  // namespace ibx::acm
