#pragma once

#include <gmock/gmock.h>

#include <map>
#include <stdexcept>
#include <string>

#include "formats/importers/topology_reader.h"
#include "formats/stock/topology_writer.h"

namespace ibx::samples {

// As ibnetdiscover writes it, less the date.
inline const std::string two_switches =
    "# Initiated from node 0000000000000100 port 0000000000000102\n"
    "\nvendid=0x2c9\ndevid=0xd2f2\nsysimgguid=0x20\nswitchguid=0x20(20)\n"
    "Switch\t4 \"S-0000000000000020\"\t\t# \"rack #2 \"top\" lid 9\" base port 0 lid 4 lmc 0\n"
    "[1]\t\"S-0000000000000010\"[3]\t\t# \"MF0;leaf1:SX6036/U1\" lid 3 4xFDR10\n"
    "[2]\t\"R-0000000000000200\"[1](201) \t\t# \"gateway\" lid 65535 2xXDR\n"
    "\nvendid=0x2c9\ndevid=0xc738\nswitchguid=0x10(11)\n"
    "Switch\t3 \"S-0000000000000010\"\t\t# \"MF0;leaf1:SX6036/U1\" enhanced port 0 lid 3 lmc 0\n"
    "[1]\t\"H-0000000000000100\"[2](102) \t\t# \"admin mlx5_0\" lid 8 12xNDR\n"
    "[3]\t\"S-0000000000000020\"[1]\t\t# \"rack #2 \"top\" lid 9\" lid 4 4xFDR10\n"
    "\nvendid=0x2c9\ndevid=0x1021\nsysimgguid=0x103\ncaguid=0x100\n"
    "Ca\t2 \"H-0000000000000100\"\t\t# \"admin mlx5_0\"\n"
    "[2](102) \t\"S-0000000000000010\"[1]\t\t# lid 8 lmc 2 \"MF0;leaf1:SX6036/U1\" lid 3 12xNDR\n"
    "\nvendid=0x0\ndevid=0x0\nsysimgguid=0x200\nrtguid=0x200\n"
    "Rt\t1 \"R-0000000000000200\"\t\t# \"gateway\"\n"
    "[1](201) \t\"S-0000000000000020\"[2]\t\t# lid 65535 lmc 0 \"rack #2 \"top\" lid 9\" lid 4 2xXDR\n";

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  if (text.find(from) == std::string::npos) throw std::invalid_argument("the sample lacks " + std::string(from));
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

// Reversed, so that it prints in the order of the text.
inline Graph graph_from(std::string_view text) {
  auto parsed = parse_topology(text, "sample");
  if (!parsed) throw std::invalid_argument(parsed.error().message);
  std::vector<NodeIndex> order;
  for (NodeIndex index = parsed->graph.size(); index-- > 0;) order.push_back(index);
  parsed->graph.reorder(order);
  return std::move(parsed->graph);
}

inline std::string text_from(const Graph& graph, RecordStyle style = {}, const NodeNameMap& names = {}) {
  Output out;
  write_topology_file(out, graph, names, {style});
  return out.text().substr(out.text().find("# Initiated"));
}

// Builds ibsim's short form from cables; a name that begins with "sw" is a switch's.
class Cabling {
 public:
  Cabling& cable(const std::string& a, const std::string& b, std::string_view rate = "4xEDR") {
    const size_t a_port = ++ports_[a].count;
    const size_t b_port = ++ports_[b].count;
    ports_[a].lines += fmt::format("[{}] \"{}\"[{}] # {}\n", a_port, b, b_port, rate);
    ports_[b].lines += fmt::format("[{}] \"{}\"[{}] # {}\n", b_port, a, a_port, rate);
    return *this;
  }

  [[nodiscard]] Graph graph() const {
    std::string text;
    for (const auto& [name, ports] : ports_) {
      text +=
          fmt::format("{} {} \"{}\"\n{}", name.starts_with("sw") ? "Switch" : "Hca", ports.count, name, ports.lines);
    }
    return graph_from(text);
  }

 private:
  struct Ports {
    size_t count = 0;
    std::string lines;
  };
  std::map<std::string, Ports> ports_;
};

}  // namespace ibx::samples
