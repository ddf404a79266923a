#include "formats/importers/db_csv.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/importers/db_csv_table.h"
#include "wire/pma.h"

namespace ibx {
namespace {

using db_csv::Row;

// ibdiagnet has one mask for all speeds: LinkSpeed in byte 0, LinkSpeedExt in byte 1, Mellanox's own in byte 2, and
// LinkSpeedExt2 in byte 3. A switch port also has the bit of an older speed, so the highest one counts.
Speed speed_of_mask(uint64_t mask) {
  constexpr std::array<std::pair<uint64_t, Speed>, 9> fastest_first{{{0x1000000, Speed::xdr},
                                                                     {0x800, Speed::ndr},
                                                                     {0x400, Speed::hdr},
                                                                     {0x200, Speed::edr},
                                                                     {0x100, Speed::fdr},
                                                                     {0x10000, Speed::fdr10},
                                                                     {0x4, Speed::qdr},
                                                                     {0x2, Speed::ddr},
                                                                     {0x1, Speed::sdr}}};
  // An unknown bit is a speed newer than these. The result is then unknown, not the older speed whose bit is also set.
  constexpr uint64_t known_bits = 0x1010f07;
  for (const auto& [bit, speed] : fastest_first) {
    if ((mask & bit) != 0 && (mask & ~known_bits) == 0) return speed;
  }
  return Speed::unknown;
}

struct CounterColumn {
  std::string key;
  Counter counter;
  std::optional<uint64_t> limit;  // none for 64 bits
};

// The 64-bit columns of a counter come before its narrow one, so that they are preferred.
std::vector<CounterColumn> counter_columns() {
  std::vector<CounterColumn> columns;
  for (const Counter counter : Parts::all().counters) {
    const std::string key = db_csv::column_key(to_string(counter));
    columns.insert(columns.end(), {{key + "extended", counter, std::nullopt},
                                   {key + "ext", counter, std::nullopt},
                                   {key, counter, pma::narrow_limit(counter)}});
  }
  columns.push_back({"linkdowncounter", Counter::link_downed, pma::narrow_limit(Counter::link_downed)});
  columns.push_back({"portmalformedpacketerrors", Counter::malformed_packet_errors,
                     pma::narrow_limit(Counter::malformed_packet_errors)});
  return columns;
}

// Leaves the field alone where the value is unknown.
template <typename Attribute, typename Field>
Result<> copy_cell(const Row& row, std::string_view key, Attribute& attribute, const Field& field, uint64_t most) {
  using Value = decltype(attribute.get(field));
  if (const auto value = IBX_TRY(row.number(key, most))) attribute.set(field, static_cast<Value>(*value));
  return {};
}

class DbCsvReader {
 public:
  explicit DbCsvReader(std::string_view file_name) : file_name_(file_name) {}

  Result<ImportedFabric> read(std::string_view text) {
    constexpr std::array<std::string_view, 5> wanted{"NODES", "LINKS", "PORTS", "SM_INFO", "PM_INFO"};
    const auto tables = IBX_TRY(db_csv::Tables::parse(text, file_name_, wanted));
    for (const std::string_view name : std::span(wanted).first(3)) {
      if (!tables.has(name)) return fail("{}: it has no table {}: is the file cut off?", file_name_, name);
    }
    IBX_TRY(tables.for_each_row("NODES", [this](const Row& row) { return add_node(row); }));
    if (graph_.size() == 0) return fail("{}: no nodes in it", file_name_);
    IBX_TRY(tables.for_each_row("LINKS", [this](const Row& row) { return add_link(row); }));
    IBX_TRY(tables.for_each_row("PORTS", [this](const Row& row) { return add_port(row); }));
    IBX_TRY(tables.for_each_row("SM_INFO", [this](const Row& row) { return add_manager(row); }));
    IBX_TRY(tables.for_each_row("PM_INFO", [this](const Row& row) { return add_reading(row); }));
    assembler_.guess_origin();
    if (tables.has("SM_INFO")) finish_managers();
    if (tables.has("PM_INFO")) finish_counters();
    dump_.snapshot.via = file_name_;
    dump_.snapshot.topology.source = Source::ibdiagnet;
    return std::move(dump_);
  }

 private:
  Result<> add_node(const Row& row) {
    const Guid guid{IBX_TRY(row.required("nodeguid"))};
    const auto type = static_cast<NodeType>(IBX_TRY(row.required("nodetype", raw(NodeType::router))));
    if (type < NodeType::adapter) return fail("0 is not a type of node");
    if (graph_.find(guid)) return fail("node {} is defined twice", to_string(guid));
    NodeInfo info;
    info.set(NodeInfo::guid, guid).set(NodeInfo::type, type);
    info.set(NodeInfo::port_count, static_cast<PortNumber>(IBX_TRY(row.required("numports", UINT8_MAX))));
    IBX_TRY(copy_cell(row, "systemimageguid", info, NodeInfo::system_guid, UINT64_MAX));
    IBX_TRY(copy_cell(row, "portguid", info, NodeInfo::port_guid, UINT64_MAX));
    IBX_TRY(copy_cell(row, "deviceid", info, NodeInfo::device_id, UINT16_MAX));
    IBX_TRY(copy_cell(row, "vendorid", info, NodeInfo::vendor_id, 0xffffff));
    IBX_TRY(copy_cell(row, "localportnum", info, NodeInfo::local_port, info.get(NodeInfo::port_count)));
    Node& node = graph_.node(IBX_TRY(add_within_limits(graph_, info)));
    const std::string_view description = row.text("nodedesc").value_or("N/A");
    node.description_unread = description == "N/A";
    if (!node.description_unread) node.description = NodeDescription::from(bytes_of(description));
    if (node.is_switch()) {
      node.ports[0].info.emplace();
      node.ports[0].lid_unknown = true;
    }
    return {};
  }

  [[nodiscard]] Result<PortRef> port_in(const Row& row, std::string_view guid_key, std::string_view port_key) const {
    const Guid guid{IBX_TRY(row.required(guid_key))};
    const auto node = graph_.find(guid);
    if (!node) return fail("node {} is not in the table NODES", to_string(guid));
    return assembler_.port(*node, IBX_TRY(row.required(port_key)));
  }

  Result<> add_link(const Row& row) {
    const PortRef a = IBX_TRY(port_in(row, "nodeguid1", "portnum1"));
    return assembler_.connect(a, IBX_TRY(port_in(row, "nodeguid2", "portnum2")), row.line);
  }

  Result<> add_port(const Row& row) {
    const PortRef at = IBX_TRY(port_in(row, "nodeguid", "portnum"));
    if (!described_.insert(at).second) return fail("{} is listed twice", assembler_.label(at));
    Node& node = graph_.node(at.node);
    Port& port = node.ports[at.port];
    PortInfo& info = port.info ? *port.info : port.info.emplace();
    IBX_TRY(copy_cell(row, "portstate", info, PortInfo::state, 0xf));
    IBX_TRY(copy_cell(row, "portphystate", info, PortInfo::physical_state, 0xf));
    // Discovery does not reach an adapter's idle port, and no rule expects it to have a LID.
    if (!node.is_switch() && !node.is_linked(at.port)) {
      port.info.reset();
      return {};
    }
    port.guid = Guid{IBX_TRY(row.number("portguid")).value_or(raw(port.guid))};
    if (!node.is_switch() || at.port == 0) IBX_TRY(read_address(row, at, info));
    IBX_TRY(copy_cell(row, "vlcap", info, PortInfo::vl_capacity, 0xf));
    IBX_TRY(copy_cell(row, "linkwidthactv", info, PortInfo::width_active, UINT8_MAX));
    const Speed speed = speed_of_mask(IBX_TRY(row.number("linkspeedactv")).value_or(0));
    store_active_rate(node, at.port, {active_rate(info, info, false).lanes, speed});
    return read_abilities(row, info);
  }

  Result<> read_address(const Row& row, PortRef at, PortInfo& info) {
    graph_.port(at).lid_unknown = !IBX_TRY(row.number("lid"));
    IBX_TRY(copy_cell(row, "lid", info, PortInfo::lid, UINT16_MAX));
    IBX_TRY(copy_cell(row, "lmc", info, PortInfo::lmc, 7));
    IBX_TRY(copy_cell(row, "msmlid", info, PortInfo::sm_lid, UINT16_MAX));
    if (!is_unicast(managers_.sm_lid)) managers_.sm_lid = info.get(PortInfo::sm_lid);
    const auto mask = IBX_TRY(row.number("capmsk", UINT32_MAX));
    knows_capabilities_ &= mask.has_value();
    // The rates of a switch's other ports may have set bits already.
    info.set(PortInfo::capability_mask, info.get(PortInfo::capability_mask) | static_cast<uint32_t>(mask.value_or(0)));
    return {};
  }

  // The supported and enabled widths are taken only together with the speeds. Alone, they would describe a port that
  // supports no speed.
  static Result<> read_abilities(const Row& row, PortInfo& info) {
    const auto part = [](uint64_t mask, unsigned byte, unsigned bits) {
      return static_cast<uint8_t>(mask >> 8 * byte & bits);
    };
    if (const auto speeds = IBX_TRY(row.number("linkspeedsup"))) {
      IBX_TRY(copy_cell(row, "linkwidthsup", info, PortInfo::width_supported, UINT8_MAX));
      info.set(PortInfo::speed_supported, part(*speeds, 0, 0xf))
          .set(PortInfo::extended_speed_supported, part(*speeds, 1, 0xf));
      info.set(PortInfo::extended_speed2_supported, part(*speeds, 3, 0x3));
    }
    if (const auto speeds = IBX_TRY(row.number("linkspeeden"))) {
      IBX_TRY(copy_cell(row, "linkwidthen", info, PortInfo::width_enabled, UINT8_MAX));
      info.set(PortInfo::speed_enabled, part(*speeds, 0, 0xf))
          .set(PortInfo::extended_speed_enabled, part(*speeds, 1, 0xf));
      info.set(PortInfo::extended_speed2_enabled, part(*speeds, 3, 0x3));
    }
    return {};
  }

  Result<> add_manager(const Row& row) {
    const PortRef at = graph_.end_port(IBX_TRY(port_in(row, "nodeguid", "portnumber")));
    if (!with_manager_.insert(at).second) return {};
    Manager manager{.port = at};
    if (IBX_TRY(row.number("smstate"))) {
      SmInfo& info = manager.info.emplace();
      info.set(SmInfo::guid, graph_.port(at).guid);
      IBX_TRY(copy_cell(row, "smstate", info, SmInfo::state, 0xf));
      IBX_TRY(copy_cell(row, "priority", info, SmInfo::priority, 0xf));
      IBX_TRY(copy_cell(row, "actcount", info, SmInfo::activity, UINT32_MAX));
    } else {
      manager.why_unknown = "ibdiagnet did not record it";
    }
    managers_.all.push_back(std::move(manager));
    return {};
  }

  void finish_managers() {
    for (const PortRef end : graph_.end_ports()) {
      const uint32_t mask = graph_.node(end.node).addressing_info(end.port).get(PortInfo::capability_mask);
      if ((mask & port_capability::is_sm) == 0 || with_manager_.contains(end)) continue;
      managers_.all.push_back({.port = end, .why_unknown = "ibdiagnet did not record it"});
    }
    // That there is no master can be said only if the file accounts for every manager.
    const bool is_whole = knows_capabilities_ &&
                          std::ranges::all_of(managers_.all, [](const Manager& one) { return one.info.has_value(); });
    if (is_whole || std::ranges::any_of(managers_.all, &Manager::is_master))
      dump_.snapshot.managers = std::move(managers_);
  }

  Result<> add_reading(const Row& row) {
    const PortRef at = IBX_TRY(port_in(row, "nodeguid", "portnumber"));
    PortReading reading{.port = at, .guid = graph_.port(at).guid};
    for (const auto& [key, counter, limit] : counter_columns_) {
      // A narrow column adds to a wide one only for error counters. The 32-bit traffic counters fill within seconds,
      // and monitors clear them.
      if (reading.counters.known().contains(counter) && !(limit && error_counters.contains(counter))) continue;
      const auto value = IBX_TRY(row.number(key));
      // -1 and -2 in 64 bits mark a counter that the port lacks.
      if (!value || *value >= UINT64_MAX - 1) continue;
      if (limit && *value <= *limit) {
        reading.take_narrow(counter, *value, value == limit);
      } else {
        reading.take_wide(counter, *value);
      }
    }
    if (!readings_.try_emplace(at, std::move(reading)).second) return fail("{} is listed twice", assembler_.label(at));
    return {};
  }

  void finish_counters() {
    constexpr CounterSet on_every_port = CounterSet::from_to(Counter::symbol_errors, Counter::vl15_dropped);
    CounterSweep& sweep = dump_.snapshot.counters.emplace();
    for (const PortRef port : down_switch_ports(graph_)) {
      const auto found = readings_.find(port);
      if (found != readings_.end() && !found->second.counters.known().empty()) {
        sweep.down_ports.push_back(std::move(found->second));
      }
    }
    for (const PortRef port : ports_with_counters(graph_)) {
      ++sweep.linked_ports;
      const auto found = readings_.find(port);
      const CounterSet known = found != readings_.end() ? found->second.counters.known() : CounterSet();
      if (!known.empty()) sweep.ports.push_back(std::move(found->second));
      const CounterSet lacking = on_every_port - known;
      if (lacking.empty()) continue;
      if (graph_.node(port.node).is_switch() && !sweep.failures.empty() && sweep.failures.back().node == port.node) {
        sweep.failures.back() = Failure::of_counters(Failure::Kind::unreachable, {port.node, 0},
                                                     "the file lacks some for several of its ports");
        continue;
      }
      sweep.failures.push_back(Failure::of_counters(
          Failure::Kind::unreachable, port,
          known.empty() ? "the file does not have them"
                        : fmt::format("the file lacks some, such as {}", to_string(*lacking.begin()))));
    }
  }

  std::string_view file_name_;
  ImportedFabric dump_;
  Graph& graph_ = dump_.snapshot.topology.graph;
  GraphAssembler assembler_{graph_};
  std::set<PortRef> described_, with_manager_;
  Managers managers_;
  bool knows_capabilities_ = true;
  std::vector<CounterColumn> counter_columns_ = counter_columns();
  std::map<PortRef, PortReading> readings_;
};

}  // namespace

Result<ImportedFabric> parse_db_csv(std::string_view text, std::string_view file_name) {
  return DbCsvReader(file_name).read(text);
}

}  // namespace ibx
