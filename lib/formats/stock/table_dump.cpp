#include "formats/stock/table_dump.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/stock/record_writer.h"

namespace ibx {
namespace {

constexpr unsigned lowest_mlid = MulticastForwardingBlock::first_mlid, highest_mlid = 0xfffe;

// "0x001a 003 ". A large fabric has millions of these, which fmt would take several times as long over.
void append_lid_and_port(std::string& text, unsigned lid, unsigned port) {
  const auto digit = [](unsigned value) { return "0123456789abcdef"[value & 0xf]; };
  const std::array start{'0',        'x', digit(lid >> 12),  digit(lid >> 8),       digit(lid >> 4),
                         digit(lid), ' ', digit(port / 100), digit(port / 10 % 10), digit(port % 10),
                         ' '};
  text.append(start.data(), start.size());
}

// Only the first line of a port names it; those for its further LIDs are numbered.
class LabelWriter {
 public:
  explicit LabelWriter(const DestinationLabels& labels) : labels_(labels) {}

  void append(std::string& text, unsigned lid, bool is_valid) {
    if (lid >= base_ + count_) {
      text += is_valid ? begin_port(lid) : std::string_view(": (illegal port)");
    } else if (!is_valid) {
      text += fmt::format(": (path #{} - illegal port)", lid - base_);
    } else {
      text += fmt::format(": (path #{} out of {}{})", lid - base_ + 1, count_,
                          guid_ == Guid{} ? "" : ": portguid " + to_string(guid_));
    }
  }

 private:
  std::string_view begin_port(unsigned lid) {
    const DestinationLabels::Label& label = labels_.of(lid);
    base_ = label.base;
    count_ = label.count;
    guid_ = label.port_guid;
    return label.full;
  }

  const DestinationLabels& labels_;
  unsigned base_ = 0, count_ = 1;  // so that LID 0 is shown as a further path, as in the stock tools
  Guid guid_{};
};

// Gives the number of lines, or none if it stopped.
std::optional<size_t> write_unicast_lines(Output& out, const DumpedSwitch& node, const UnicastTable& table,
                                          const DestinationLabels& labels, const TableDumpOptions& options) {
  const LidRange range = range_to_dump(node.switch_info, options);
  const PortNumber port_count = node.info.get(NodeInfo::port_count);
  LabelWriter label_writer(labels);
  std::string text = "  Lid  Out   Destination\n       Port     Info \n";
  std::optional<size_t> lines = 0;
  // A top of 0 is a switch that no subnet manager has set up.
  for (unsigned lid = range.first; lines && range.last != 0 && lid <= range.last; ++lid) {
    const std::optional<PortNumber> exit = table.exit_for(static_cast<Lid>(lid));
    if (!exit && options.stops_at_unread_block) lines.reset();
    if (!exit || (*exit > port_count && !options.all)) continue;
    append_lid_and_port(text, lid, *exit);
    if (!options.brief) label_writer.append(text, lid, *exit <= port_count);
    text += '\n';
    ++*lines;
  }
  out.write(text);
  return lines;
}

void write_multicast_heading(Output& out, const DumpedSwitch& node, const TableDumpOptions& options) {
  const unsigned port_count = node.info.get(NodeInfo::port_count);
  if (options.brief) {
    out.write(" MLid       Port Mask\n");
  } else {
    std::string tens, units;
    for (unsigned port = 0; port <= port_count; ++port) {
      tens += {port % 10 == 0 ? static_cast<char>('0' + port / 10) : ' ', ' '};
      units += {static_cast<char>('0' + port % 10), ' '};
    }
    if (port_count > 9) out.print("            {}\n", tens);
    out.print("     Ports: {}\n MLid\n", units);
  }
  if (!options.verbose) return;
  out.print("Switch multicast mlid capability is {} top is {:#x}\n",
            node.switch_info.get(SwitchInfo::multicast_capacity), raw(node.switch_info.get(SwitchInfo::multicast_top)));
}

std::string port_mask_text(const PortMask& ports, unsigned port_count, bool in_hex) {
  std::string text;
  for (unsigned port = 0; port <= port_count; port += in_hex ? MulticastForwardingBlock::ports_per_mask : 1) {
    if (in_hex) {
      text += fmt::format("{:04x}", (ports >> port & PortMask(0xffff)).to_ulong());
    } else {
      text += ports[port] ? "x " : "  ";
    }
  }
  return text;
}

std::optional<size_t> write_multicast_lines(Output& out, const DumpedSwitch& node, const MulticastTable& table,
                                            const TableDumpOptions& options) {
  write_multicast_heading(out, node, options);
  const LidRange range = range_to_dump(node.switch_info, options);
  size_t lines = 0;
  for (unsigned mlid = range.first; mlid <= range.last; ++mlid) {
    const std::optional<PortMask> ports = table.ports_for(static_cast<Lid>(mlid));
    if (!ports && options.stops_at_unread_block) return std::nullopt;
    if (!ports || (ports->none() && !options.all)) continue;
    out.print("0x{:04x}      {}\n", mlid, port_mask_text(*ports, node.info.get(NodeInfo::port_count), options.brief));
    ++lines;
  }
  return lines;
}

}  // namespace

LidRange range_to_dump(const SwitchInfo& info, const TableDumpOptions& options) {
  const auto up_to = [&](unsigned limit) { return options.last == 0 ? limit : std::min(options.last, limit); };
  if (!options.multicast)
    return {options.first, up_to(raw(std::min(info.get(SwitchInfo::linear_top), last_unicast_lid)))};
  unsigned limit = std::min(lowest_mlid + info.get(SwitchInfo::multicast_capacity) - 1, highest_mlid);
  const unsigned top = raw(info.get(SwitchInfo::multicast_top));
  if (!options.all && top >= lowest_mlid - 1) limit = std::min(limit, top);
  return {std::max(options.first, lowest_mlid), up_to(limit)};
}

void DestinationLabels::add(Lid lid, const NodeInfo& node, Guid port_guid, const NodeDescription& description,
                            const PortInfo& port, const NodeNameMap& names) {
  if (by_lid_.size() <= raw(lid)) by_lid_.resize(raw(lid) + size_t{1});
  by_lid_[raw(lid)] = {fmt::format(": ({} portguid {}: '{}')", words_for(node.get(NodeInfo::type)).in_full,
                                   to_string(port_guid), names.name_of(node.get(NodeInfo::guid), description.text())),
                       port_guid, std::min<unsigned>(raw(port.get(PortInfo::lid)), raw(lid)),
                       1U << port.get(PortInfo::lmc)};
}

void DestinationLabels::add_all(const Graph& graph, const NodeNameMap& names) {
  const LidIndex owners(graph);
  for (uint16_t number = 1; number <= raw(last_unicast_lid); ++number) {
    const std::optional<PortRef> owner = owners.find(Lid{number});
    if (!owner) continue;
    const Node& node = graph.node(owner->node);
    add(Lid{number}, node.info, graph.port(*owner).guid, node.description, node.addressing_info(owner->port), names);
  }
}

const DestinationLabels::Label& DestinationLabels::of(unsigned lid) const {
  return lid < by_lid_.size() && !by_lid_[lid].full.empty() ? by_lid_[lid] : unknown_;
}

void write_table_dump(Output& out, const DumpedSwitch& node, const SwitchTables& tables,
                      const DestinationLabels& labels, const TableDumpOptions& options) {
  const LidRange range = range_to_dump(node.switch_info, options);
  const std::string_view lids = options.multicast ? "mlids" : "lids";
  out.print("{} {} [{:#x}-{:#x}] of switch {} guid {} ({}):\n", options.multicast ? "Multicast" : "Unicast", lids,
            range.first, range.last, node.address, to_string(node.info.get(NodeInfo::guid)), node.name);
  const std::optional<size_t> lines = options.multicast
                                          ? write_multicast_lines(out, node, tables.multicast, options)
                                          : write_unicast_lines(out, node, tables.unicast, labels, options);
  if (lines) out.print("{} {}{} dumped \n", *lines, options.all ? "" : "valid ", lids);
}

}  // namespace ibx
