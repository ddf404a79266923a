#include "formats/importers/port_listing.h"

#include <algorithm>
#include <set>

#include "base/lines.h"
#include "base/text.h"
#include "formats/importers/port_line.h"

namespace ibx {
namespace {

class ListingReader {
 public:
  ListingReader(std::string_view file_name, Source source) : file_name_(file_name), source_(source) {}

  Result<> read(const Line& line) {
    const bool is_port_list = source_ == Source::port_list;
    if (is_port_list ? port_line::is_of_port_list(line.text) : port_line::is_of_link_list(line.text)) {
      if (rows_.size() == max_ports) return fail("too large: the limit is {} ports", max_ports);
      const auto entry = IBX_TRY(is_port_list ? port_line::parse_of_port_list(line.text)
                                              : port_line::parse_of_link_list(line.text, heading_));
      if (entry.near.port != 0) rows_.push_back({entry, line.number});
    } else if (const auto heading = port_line::parse_heading(line.text)) {
      heading_ = heading;
    } else if (!rows_.empty() && !trim(line.text).empty() && stray_lines_++ == 0) {
      first_stray_line_ = line.number;
    }
    return {};
  }

  Result<ImportedFabric> finish() {
    if (rows_.empty()) return fail("{}: no ports in it", file_name_);
    for (Row& row : rows_) row.near = note(row.entry.near, row, true);
    IBX_TRY(find_far_ends());
    for (const Device& device : devices_) IBX_TRY(at_line(file_name_, device.line, add_node(device)));
    for (const Row& row : rows_) IBX_TRY(at_line(file_name_, row.line, add_port(row)));
    for (const Row& row : rows_) IBX_TRY(at_line(file_name_, row.line, add_cable(row)));
    assembler_.guess_origin();
    note_what_is_left_out();
    if (stray_lines_ != 0) {
      dump_.warnings.push_back(fmt::format("{}:{}: skipped {} of other text, from here on", file_name_,
                                           first_stray_line_, count_of(stray_lines_, "line")));
    }
    dump_.snapshot.via = file_name_;
    dump_.snapshot.topology.source = source_;
    return std::move(dump_);
  }

 private:
  struct Row {
    port_line::Entry entry;
    size_t line = 0;
    NodeIndex near = 0, far = 0;
  };

  // What all lines together say of one node.
  struct Device {
    port_line::ListedPort first;
    size_t line = 0;
    bool is_listed = false;  // it has lines of its own
    PortNumber last_port = 0;
    bool has_several_ports = false, could_be_planes = true, has_idle_port = false;

    // iblinkinfo -l gives no node types. A node is taken for a switch if a port of it is listed as down, or if several
    // ports that are not planes share its GUID.
    [[nodiscard]] NodeType type() const {
      const bool is_switch = has_idle_port || (has_several_ports && !could_be_planes);
      return first.type.value_or(is_switch ? NodeType::switch_node : NodeType::adapter);
    }
  };

  NodeIndex note(const port_line::ListedPort& end, const Row& row, bool is_own_line) {
    const auto next = static_cast<NodeIndex>(devices_.size());
    const NodeIndex index = end.guid != Guid{} ? by_guid_.try_emplace(end.guid, next).first->second
                                               : by_address_.try_emplace({end.lid, end.name}, next).first->second;
    if (index == next) devices_.push_back({end, row.line});
    Device& device = devices_[index];
    device.is_listed |= is_own_line;
    device.last_port = std::max(device.last_port, end.port);
    device.has_several_ports |= end.port != device.first.port;
    device.could_be_planes &= end.port <= 4 && row.entry.rate == LinkRate{1, Speed::xdr};
    device.has_idle_port |= row.entry.state == PortState::down;
    return index;
  }

  // Without -l, iblinkinfo gives no GUID for a cable's far end. It is taken from the line that lists the same cable
  // from the other side.
  Result<> find_far_ends() {
    using Place = std::tuple<Lid, PortNumber, std::string_view>;
    const auto place = [](const port_line::ListedPort& end) { return Place{end.lid, end.port, end.name}; };
    std::map<std::pair<Place, Place>, const Row*> by_cable;
    std::map<std::pair<Lid, std::string_view>, Guid> listed;
    for (const Row& row : rows_) {
      const port_line::Entry& entry = row.entry;
      listed.try_emplace({entry.near.lid, entry.near.name}, entry.near.guid);
      if (!entry.far || entry.far->guid != Guid{}) continue;
      const Row* earlier = by_cable.try_emplace({place(entry.near), place(*entry.far)}, &row).first->second;
      if (earlier->near == row.near) continue;
      return fail(
          "{}:{}: this cable cannot be told from that of line {}, as names and LIDs are alike; use iblinkinfo -l",
          file_name_, row.line, earlier->line);
    }
    for (Row& row : rows_) {
      if (!row.entry.far) continue;
      port_line::ListedPort far = *row.entry.far;
      if (const auto back = by_cable.find({place(far), place(row.entry.near)}); back != by_cable.end()) {
        far.guid = back->second->entry.near.guid;
      } else if (const auto known = listed.find({far.lid, far.name}); far.guid == Guid{} && known != listed.end()) {
        far.guid = known->second;
      }
      row.far = note(far, row, false);
    }
    return {};
  }

  Result<> add_node(const Device& device) {
    const port_line::ListedPort& end = device.first;
    NodeInfo info;
    info.set(NodeInfo::type, device.type()).set(NodeInfo::port_count, device.last_port);
    info.set(NodeInfo::guid, end.guid != Guid{} ? end.guid : invented_guid(graph_.size()));
    info.set(NodeInfo::port_guid, end.guid).set(NodeInfo::local_port, end.port);
    Node& node = graph_.node(IBX_TRY(add_within_limits(graph_, info)));
    node.description = NodeDescription::from(bytes_of(end.name));
    node.guid_unknown = !node.is_switch() || end.guid == Guid{};
    if (node.is_switch()) node.ports[0].info.emplace().set(PortInfo::lid, end.lid);
    return {};
  }

  PortInfo& describe_port(PortRef at, const port_line::ListedPort& end, LinkRate rate) {
    Node& node = graph_.node(at.node);
    Port& port = node.ports[at.port];
    port.guid = devices_[at.node].first.guid;
    port.info.emplace().set(PortInfo::lid, node.is_switch() ? Lid{} : end.lid);
    store_active_rate(node, at.port, rate);
    return *port.info;
  }

  Result<> add_port(const Row& row) {
    const port_line::Entry& entry = row.entry;
    const PortRef at{row.near, entry.near.port};
    if (!listed_.insert(at).second) {
      return fail("{} is listed twice: two nodes have one GUID, or the file holds two listings", assembler_.label(at));
    }
    PortInfo& info = describe_port(at, entry.near, entry.rate);
    info.set(PortInfo::state, entry.state).set(PortInfo::physical_state, entry.physical_state);
    if (!entry.could_be || !entry.could_be->known()) return {};
    PortInfo best;
    store_rate(*entry.could_be, best, best);
    for (const auto* field : {&PortInfo::width_supported, &PortInfo::speed_supported,
                              &PortInfo::extended_speed_supported, &PortInfo::extended_speed2_supported}) {
      info.set(*field, best.get(*field));
    }
    return {};
  }

  Result<> add_cable(const Row& row) {
    if (!row.entry.far) return {};
    const PortRef near{row.near, row.entry.near.port};
    const PortRef far = IBX_TRY(assembler_.port(row.far, row.entry.far->port));
    IBX_TRY(assembler_.connect(near, far, row.line));
    if (listed_.contains(far)) return {};
    if (source_ == Source::port_list) {
      return fail("{} leads to {}, which has no line: is the file cut off, or filtered?", assembler_.label(near),
                  assembler_.label(far));
    }
    describe_port(far, *row.entry.far, row.entry.rate);
    return {};
  }

  // Records a failure if the listing was filtered or cut off. --switches-only gets just a warning, since it still shows
  // every cable.
  void note_what_is_left_out() {
    size_t unlisted_adapters = 0, listed_adapters = 0;
    bool lacks_switch_ports = false;
    for (NodeIndex index = 0; index < graph_.size(); ++index) {
      const Node& node = graph_.node(index);
      if (!node.is_switch()) ++(devices_[index].is_listed ? listed_adapters : unlisted_adapters);
      for (PortNumber port = node.port_count(); node.is_switch() && port > 0; --port) {
        lacks_switch_ports |= !listed_.contains({index, port});
      }
    }
    if (lacks_switch_ports || (unlisted_adapters != 0 && listed_adapters != 0) || graph_.links().empty()) {
      dump_.snapshot.topology.failures.push_back(
          {.kind = Failure::Kind::not_run,
           .reason = "the file lists only a part of the fabric: it is filtered, or cut off"});
    } else if (unlisted_adapters != 0) {
      dump_.warnings.push_back(
          fmt::format("{}: {} with no line of their own, as with --switches-only, taken for adapters", file_name_,
                      count_of(unlisted_adapters, "node")));
    }
  }

  std::string_view file_name_;
  Source source_;
  ImportedFabric dump_;
  Graph& graph_ = dump_.snapshot.topology.graph;
  GraphAssembler assembler_{graph_};
  std::optional<port_line::ListedPort> heading_;
  std::vector<Row> rows_;
  std::vector<Device> devices_;  // by NodeIndex
  std::unordered_map<Guid, NodeIndex> by_guid_;
  std::map<std::pair<Lid, std::string_view>, NodeIndex> by_address_;  // those with no GUID
  std::set<PortRef> listed_;
  size_t stray_lines_ = 0, first_stray_line_ = 0;
};

}  // namespace

Result<ImportedFabric> parse_port_listing(std::string_view text, std::string_view file_name, Source source) {
  ListingReader reader(file_name, source);
  IBX_TRY(for_each_line(text, file_name, [&](const Line& line) { return reader.read(line); }));
  return reader.finish();
}

}  // namespace ibx
