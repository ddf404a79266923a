#include "formats/importers/topology_reader.h"

#include <algorithm>
#include <unordered_map>

#include "base/lines.h"
#include "base/text.h"
#include "formats/importers/graph_assembler.h"
#include "formats/importers/topology_line.h"

namespace ibx {
namespace {

namespace syntax = topology_line;

constexpr size_t max_warnings = 20;
constexpr LinkRate unstated_rate{4, Speed::sdr};
constexpr uint8_t eight_data_lanes = 4;  // as VLCap encodes it

// The GUID in an id such as "S-0002c90300000020".
std::optional<Guid> guid_in_id(std::string_view id) {
  const auto value = id.size() == 18 && id[1] == '-' ? parse_u64(id.substr(2), 16) : std::nullopt;
  return value ? std::optional(Guid{*value}) : std::nullopt;
}

PortInfo idle_port(PortNumber number) {
  PortInfo info;
  info.set(PortInfo::local_port, number).set(PortInfo::vl_capacity, eight_data_lanes);
  info.set(PortInfo::state, PortState::down).set(PortInfo::physical_state, PhysicalState::polling);
  return info;
}

void set_address(PortInfo& info, syntax::Address address) {
  info.set(PortInfo::lid, address.lid).set(PortInfo::lmc, address.lmc);
  info.set(PortInfo::gid_prefix, default_subnet_prefix);
}

void set_link_up(PortInfo& info, bool addressed) {
  info.set(PortInfo::physical_state, PhysicalState::link_up);
  info.set(PortInfo::state, addressed ? PortState::active : PortState::init);
}

void set_rate(Node& node, PortNumber number, LinkRate rate) {
  Port& port = node.ports[number];
  store_rate(rate, *port.info, *node.ports[node.is_switch() ? 0 : number].info);
  port.fdr10 = rate.speed == Speed::fdr10;
}

void fill_switch(Node& node, const syntax::Heading& heading) {
  node.switch_info.set(SwitchInfo::enhanced_port0, heading.enhanced_port0);
  for (unsigned each = 0; each <= node.port_count(); ++each) {
    const auto number = static_cast<PortNumber>(each);
    node.ports[number].guid = node.info.get(NodeInfo::port_guid);
    node.ports[number].info = idle_port(number);
    set_rate(node, number, unstated_rate);
  }
  set_address(*node.ports[0].info, heading.address);
  set_link_up(*node.ports[0].info, is_unicast(heading.address.lid));
}

void fill_switch_as_stated(Node& node, const syntax::Heading& heading) {
  node.switch_info.set(SwitchInfo::enhanced_port0, heading.enhanced_port0);
  for (Port& port : node.ports) port.info.emplace();
  set_address(*node.ports[0].info, heading.address);
  node.ports[0].lid_unknown = !heading.address.is_stated;
}

// Takes the lines in order, and joins the cables' ends when all nodes are known.
class TopologyAssembler {
 public:
  TopologyAssembler(std::string_view file_name, Unstated unstated)
      : file_name_(file_name), invents_(unstated == Unstated::invented) {}

  Result<> read(const Line& line) {
    line_ = line.number;
    const auto content = IBX_TRY(syntax::parse(line.text));
    return std::visit([this](const auto& parsed) { return this->take(parsed); }, content);
  }

  Result<ParsedTopology> finish() {
    if (graph().size() == 0) return fail("{}: no nodes in it; expected the output of ibnetdiscover", file_name_);
    if (pending_.line != 0) {
      return fail("{}:{}: the file is cut off: no node follows this line", file_name_, pending_.line);
    }
    for (const ListedCable& end : ends_) IBX_TRY(at_line(file_name_, end.line, join(end)));
    IBX_TRY(check_last_line());
    choose_origin();
    if (warning_count_ > max_warnings) {
      result_.warnings.push_back(fmt::format("{}: and {} more warnings", file_name_, warning_count_ - max_warnings));
    }
    return std::move(result_);
  }

 private:
  // The settings that belong to the next node only.
  struct Pending {
    size_t line = 0;
    std::optional<Guid> guid, system_guid;
    Guid port_guid{};
  };

  // A cable as the line of one of its ends describes it.
  struct ListedCable {
    PortRef at;
    PortNumber peer_port;
    std::optional<LinkRate> rate;
    std::string_view peer_id;
    size_t line;
  };

  Graph& graph() { return result_.graph; }
  static uint64_t key_of(PortRef ref) { return uint64_t{ref.node} << 8 | ref.port; }

  static std::string label(std::string_view id, PortNumber port) {
    return fmt::format("\"{}\"[{}]", printable_ascii(id), port);
  }
  [[nodiscard]] std::string label(PortRef ref) const { return label(result_.ids[ref.node], ref.port); }

  void warn(size_t line, std::string_view message) {
    if (++warning_count_ <= max_warnings)
      result_.warnings.push_back(fmt::format("{}:{}: {}", file_name_, line, message));
  }

  // Text that is not part of the format gets a warning only if more topology follows it. A prompt at the end is
  // harmless.
  void note_stray_line() {
    if (stray_line_ != 0) warn(std::exchange(stray_line_, 0), "skipped text that is not part of a topology");
  }

  static Result<> take(syntax::Filler) { return {}; }

  Result<> take(syntax::Foreign) {
    if (graph().size() != 0 && stray_line_ == 0) stray_line_ = line_;
    return {};
  }

  Result<> take(const syntax::Origin& origin) {
    if (!origin_) origin_ = {origin, line_};
    return {};
  }

  Result<> take(const syntax::Setting& setting) {
    using Key = syntax::Setting::Key;
    note_stray_line();
    pending_.line = line_;
    if (setting.key == Key::vendor_id) model_.set(NodeInfo::vendor_id, static_cast<uint32_t>(setting.value));
    if (setting.key == Key::device_id) model_.set(NodeInfo::device_id, static_cast<uint16_t>(setting.value));
    if (setting.key == Key::system_guid) pending_.system_guid = Guid{setting.value};
    if (setting.key == Key::node_guid) {
      pending_.guid = Guid{setting.value};
      pending_.port_guid = setting.port_guid;
    }
    return {};
  }

  // The GUID in the id has priority over the line above it: cables refer to the id, and ibdiagnet puts a director's
  // system GUID in "switchguid=".
  Guid guid_for(const syntax::Heading& heading) {
    const std::optional<Guid> in_id = guid_in_id(heading.id);
    if (!in_id) return pending_.guid.value_or(invented_guid(graph().size()));
    if (pending_.guid && pending_.guid != in_id && pending_.guid != pending_.system_guid) {
      warn(line_, fmt::format("the GUID in the id \"{}\" is used, and not the {} above it", printable_ascii(heading.id),
                              to_string(*pending_.guid)));
    }
    return *in_id;
  }

  NodeInfo node_info_for(const syntax::Heading& heading) {
    const Guid guid = guid_for(heading);
    NodeInfo info = model_;
    info.set(NodeInfo::base_version, 1).set(NodeInfo::class_version, 1).set(NodeInfo::partition_capacity, 1);
    info.set(NodeInfo::type, heading.type).set(NodeInfo::port_count, heading.port_count).set(NodeInfo::guid, guid);
    if (!invents_) {
      info.set(NodeInfo::system_guid, pending_.system_guid.value_or(Guid{}));
      const bool shares_guid = heading.type == NodeType::switch_node && guid != invented_guid(graph().size());
      return info.set(NodeInfo::port_guid, pending_.port_guid == Guid{} && shares_guid ? guid : pending_.port_guid);
    }
    // ibnetdiscover leaves out a system image GUID of zero.
    info.set(NodeInfo::system_guid, pending_.system_guid.value_or(pending_.guid ? Guid{} : guid));
    return info.set(NodeInfo::port_guid, pending_.port_guid != Guid{} ? pending_.port_guid : guid);
  }

  Result<> take(const syntax::Heading& heading) {
    note_stray_line();
    if (!by_id_.emplace(heading.id, graph().size()).second) {
      return fail("node \"{}\" is defined twice", printable_ascii(heading.id));
    }
    Node& node = graph().node(IBX_TRY(add_within_limits(graph(), node_info_for(heading))));
    node.guid_unknown = !invents_ && !pending_.guid && !guid_in_id(heading.id);
    node.description = NodeDescription::from(bytes_of(heading.description.value_or(heading.id)));
    if (node.is_switch() && invents_) fill_switch(node, heading);
    if (node.is_switch() && !invents_) fill_switch_as_stated(node, heading);
    result_.ids.emplace_back(heading.id);
    pending_ = {};
    return {};
  }

  Result<> take(const syntax::Cable& cable) {
    note_stray_line();
    if (graph().size() == 0 || pending_.line != 0) return fail("a port with no Switch, Ca or Rt line above it");
    const PortRef at{graph().size() - 1, cable.port};
    Node& node = graph().node(at.node);
    if (at.port > node.port_count())
      return fail("{}: the node has only {}", label(at), count_of(node.port_count(), "port"));
    if (!end_at_.emplace(key_of(at), ends_.size()).second) return fail("{} is listed twice", label(at));
    Port& port = node.ports[at.port];
    if (!node.is_switch()) {
      port.guid = cable.port_guid != Guid{} || !invents_ ? cable.port_guid : Guid{raw(node.guid()) + at.port};
      set_address(port.info.emplace(invents_ ? idle_port(at.port) : PortInfo()), cable.address);
      port.lid_unknown = !invents_ && !cable.address.is_stated;
      if (node.info.get(NodeInfo::local_port) == 0) enter_by(at);
    }
    if (cable.vl_capacity) port.info->set(PortInfo::vl_capacity, *cable.vl_capacity);
    ends_.push_back({at, cable.peer_port, cable.rate, cable.peer_id, line_});
    return {};
  }

  void enter_by(PortRef at) {
    graph().node(at.node).info.set(NodeInfo::local_port, at.port).set(NodeInfo::port_guid, graph().port(at).guid);
  }

  Result<const ListedCable*> far_end_of(const ListedCable& end) {
    const auto peer = by_id_.find(end.peer_id);
    if (peer == by_id_.end()) {
      return fail("{} leads to \"{}\", which is not defined: is the file cut off after line {}?", label(end.at),
                  printable_ascii(end.peer_id), line_);
    }
    const PortRef there{peer->second, end.peer_port};
    if (there == end.at) return fail("{} leads to itself", label(end.at));
    const auto found = end_at_.find(key_of(there));
    if (found == end_at_.end()) {
      return fail("{} leads to {}, which lists no cable: the ends disagree, or the file is cut off after line {}",
                  label(end.at), label(there), line_);
    }
    const ListedCable& far = ends_[found->second];
    if (far.peer_id != result_.ids[end.at.node] || far.peer_port != end.at.port) {
      return fail("{} leads to {}, but line {} says that this leads to {}", label(end.at), label(there), far.line,
                  label(far.peer_id, far.peer_port));
    }
    return &far;
  }

  Result<> join(const ListedCable& end) {
    const ListedCable& far = *IBX_TRY(far_end_of(end));
    Node& node = graph().node(end.at.node);
    const LinkRate fallback = invents_ ? unstated_rate : LinkRate();
    const LinkRate rate = end.rate && end.rate->known() ? *end.rate : far.rate.value_or(end.rate.value_or(fallback));
    if (invents_) {
      set_rate(node, end.at.port, rate.known() ? rate : unstated_rate);
      set_link_up(*node.ports[end.at.port].info,
                  is_unicast(node.lid(end.at.port)) && is_unicast(graph().node(far.at.node).lid(far.at.port)));
    } else {
      store_active_rate(node, end.at.port, rate);
    }
    if (far.line < end.line) return {};
    graph().connect(end.at, far.at);
    if (!rate.known()) {
      if (invents_)
        warn(end.line, fmt::format("the rate of {} is unknown; taken as {}", label(end.at), to_string(unstated_rate)));
    } else if (far.rate && far.rate->known() && *far.rate != rate) {
      warn(end.line, fmt::format("{} runs at {}, but its other end (line {}) at {}", label(end.at), to_string(rate),
                                 far.line, to_string(*far.rate)));
    }
    return {};
  }

  // Detects a file that was cut off within its last line's comment. All cables are still there, but that line has lost
  // its LID and rate.
  [[nodiscard]] Result<> check_last_line() const {
    const auto without_rate = std::ranges::find_if(ends_, [](const ListedCable& end) { return !end.rate; });
    if (ends_.empty() || without_rate != ends_.end() - 1 || !guid_in_id(without_rate->peer_id)) return {};
    return fail("{}:{}: the file is cut off: this line ends before its rate", file_name_, without_rate->line);
  }

  PortRef default_origin() {
    const auto adapter = std::ranges::find_if(
        ends_, [&](const ListedCable& end) { return graph().node(end.at.node).type() == NodeType::adapter; });
    return adapter != ends_.end() ? adapter->at : entry_of(0, Guid{});
  }

  PortRef entry_of(NodeIndex index, Guid port_guid) {
    const Node& node = graph().node(index);
    if (node.is_switch()) return {index, 0};
    const auto named = std::ranges::find(node.ports, port_guid, &Port::guid);
    if (named != node.ports.end() && named->info) return {index, static_cast<PortNumber>(named - node.ports.begin())};
    return {index, std::max<PortNumber>(node.info.get(NodeInfo::local_port), 1)};
  }

  void choose_origin() {
    const auto named = origin_ ? graph().find(origin_->first.node) : std::nullopt;
    if (origin_ && !named) warn(origin_->second, "the node that the file was initiated from is not in it");
    const PortRef origin = named ? entry_of(*named, origin_->first.port) : default_origin();
    graph().set_origin(origin);
    if (!named && !invents_) graph().guess_origin(origin);
    if (graph().port(origin).info) enter_by(origin);
  }

  std::string_view file_name_;
  bool invents_;
  ParsedTopology result_;
  std::unordered_map<std::string_view, NodeIndex> by_id_;
  std::vector<ListedCable> ends_;
  std::unordered_map<uint64_t, size_t> end_at_;
  NodeInfo model_;  // ibsim lets a vendor and a device id stand for all the nodes that follow
  Pending pending_;
  std::optional<std::pair<syntax::Origin, size_t>> origin_;  // with its line
  size_t line_ = 0;
  size_t stray_line_ = 0;
  size_t warning_count_ = 0;
};

}  // namespace

Result<ParsedTopology> parse_topology(std::string_view text, std::string_view file_name, Unstated unstated) {
  TopologyAssembler assembler(file_name, unstated);
  IBX_TRY(for_each_line(text, file_name, [&](const Line& line) { return assembler.read(line); }));
  return assembler.finish();
}

Result<ParsedTopology> read_topology_file(const std::string& path) {
  const std::string text = IBX_TRY(read_file(path, max_topology_file_size));
  return parse_topology(text, path);
}

}  // namespace ibx
