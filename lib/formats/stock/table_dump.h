// One switch's forwarding table as ibroute and dump_fts print it, which is also what OpenSM's file engine loads.
#pragma once

#include "base/output.h"
#include "config/node_name_map.h"
#include "model/forwarding.h"

namespace ibx {

struct TableDumpOptions {
  bool multicast = false;
  bool all = false;                    // also the entries that lead nowhere
  bool brief = false;                  // no destinations; masks in hex
  bool verbose = false;                // the multicast capacity and top
  unsigned first = 0, last = 0;        // as typed; zero is the table's own limit
  bool stops_at_unread_block = false;  // and then has no last line; else it leaves that block out
};

// Both ends included, so it is empty if `first` is above `last`.
struct LidRange {
  unsigned first, last;
};

LidRange range_to_dump(const SwitchInfo& info, const TableDumpOptions& options);

// What a unicast line says of the port that has its LID.
class DestinationLabels {
 public:
  struct Label {
    std::string full;  // ": (Switch portguid 0x...: 'leaf1')"
    Guid port_guid{};
    unsigned base = 0, count = 1;  // its LIDs
  };

  // `for_unknown` is the whole label of a LID that has none.
  explicit DestinationLabels(std::string_view for_unknown) : unknown_{std::string(for_unknown)} {}

  void add(Lid lid, const NodeInfo& node, Guid port_guid, const NodeDescription& description, const PortInfo& port,
           const NodeNameMap& names);
  // Every LID of every end port.
  void add_all(const Graph& graph, const NodeNameMap& names);
  [[nodiscard]] const Label& of(unsigned lid) const;

 private:
  Label unknown_;
  std::vector<Label> by_lid_;
};

struct DumpedSwitch {
  std::string address;  // "Lid 5"
  std::string name;
  NodeInfo info;
  SwitchInfo switch_info;
};

void write_table_dump(Output& out, const DumpedSwitch& node, const SwitchTables& tables,
                      const DestinationLabels& labels, const TableDumpOptions& options);

}  // namespace ibx
