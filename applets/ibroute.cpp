#include "applets/common/address_options.h"
#include "applets/common/commands/table_dump_options.h"
#include "node/smp_reader.h"
#include "node/table_range.h"

namespace ibx::applets::ibroute {
namespace {

// Those whose lines will name a destination.
std::vector<Lid> routed_lids(const UnicastTable& table, LidRange range, PortNumber port_count) {
  std::vector<Lid> lids;
  for (unsigned number = std::max(range.first, 1U); number <= range.last; ++number) {
    const auto lid = static_cast<Lid>(number);
    if (const auto exit = table.exit_for(lid); exit && *exit <= port_count) lids.push_back(lid);
  }
  return lids;
}

class SwitchRoutes final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("SWITCH [FIRST [LAST]]",
                  "SWITCH is a LID, GUID, GID, node name or directed route; FIRST and LAST are a range of LIDs", words_,
                  1, 3);
    declare_table_dump_options(line, options_);
    address_.declare(line);
    fabric_.declare(line);
    line.explain("--verbose", verbose_table_help);
    line.example("4", "The unicast table of the switch with LID 4");
    line.example("--via sim leaf1 0x10 0x20", "Some LIDs of a switch of the demonstration fabric");
    line.example("-M -D 0,1", "The multicast table of the nearest switch");
  }

  Result<Ending> run(Context& context) override {
    IBX_TRY(take_lid_range(std::span(words_).subspan(1), options_));
    options_.verbose = fabric_.verbosity() > 0;
    const NodeNameMap& names = address_.names(context);

    const Connection connection = IBX_TRY(fabric_.open_one(context, "look up an address"));
    Engine& engine = *connection.engine;
    const SmpAddress address = IBX_TRY(address_.resolve(context, engine, fabric_.config(), words_[0])).smp;
    const DumpedSwitch node = IBX_TRY(read_switch({engine, address}, names));
    const LidRange range = range_to_dump(node.switch_info, options_);
    const PortNumber port_count = node.info.get(NodeInfo::port_count);

    SwitchTables tables;
    tables.unicast.set_top(node.switch_info.get(SwitchInfo::linear_top));
    const Result<> read = options_.multicast
                              ? read_multicast_range(engine, address, port_count, range, tables.multicast)
                              : read_unicast_range(engine, address, range, tables.unicast);
    DestinationLabels labels(": (unknown node and type)");
    if (!options_.multicast && !options_.brief) {
      read_destinations(engine, routed_lids(tables.unicast, range, port_count), names, labels);
    }
    write_table_dump(context.out, node, tables, labels, options_);
    if (!read) context.report("the table is cut short: " + read.error().message);
    return RunOutcome::healthy;
  }

 private:
  static Result<DumpedSwitch> read_switch(SmpReader reader, const NodeNameMap& names) {
    const NodeInfo info = IBX_TRY(reader.read<NodeInfo>());
    const NodeDescription description = IBX_TRY(reader.read<NodeDescription>());
    const std::string name = names.name_of(info.get(NodeInfo::guid), description.text());
    if (info.get(NodeInfo::type) != NodeType::switch_node) {
      return fail("\"{}\" ({}) is not a switch", name, to_string(reader.address()));
    }
    const SwitchInfo switch_info = IBX_TRY(reader.read<SwitchInfo>());
    return DumpedSwitch{stock_text(reader.address()), name, info, switch_info};
  }

  FabricOptions fabric_;
  AddressOptions address_{Reach::smp};
  TableDumpOptions options_{.stops_at_unread_block = true};
  std::vector<std::string> words_;
};

}  // namespace

extern const Applet applet{
    "ibroute", "", "Print one switch's forwarding table", stock_statuses, make_command<SwitchRoutes>, Links::optional};

}  // namespace ibx::applets::ibroute
