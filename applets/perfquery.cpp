#include "applets/common/address_options.h"
#include "applets/perfquery/node_query.h"
#include "applets/perfquery/rounds.h"
#include "base/text.h"

namespace ibx::applets::perfquery {
namespace {

struct AttributeOption {
  std::string_view names;
  std::string_view help;
  const PmaAttribute* attribute;
};

// Of several that are given, the one nearest the top counts, as in the stock tool.
const std::array<AttributeOption, 21> attribute_options{{
    {"-X,--xmtsl", "data sent, by service level", &pma::xmit_data_sl},
    {"-S,--rcvsl", "data received, by service level", &pma::rcv_data_sl},
    {"-D,--xmtdisc", "why packets were discarded", &pma::xmit_discard_details},
    {"-E,--rcverr", "why received packets were in error", &pma::rcv_error_details},
    {"-T,--extended_speeds", "block and FEC errors of FDR and faster links", &pma::extended_speeds},
    {"--oprcvcounters", "packets and data received with the sampled opcode", &pma::op_rcv_counters},
    {"--flowctlcounters", "flow control packets", &pma::flow_control_counters},
    {"--vloppackets", "packets with the sampled opcode, by virtual lane", &pma::vl_op_packets},
    {"--vlopdata", "data with the sampled opcode, by virtual lane", &pma::vl_op_data},
    {"--vlxmitflowctlerrors", "missed flow control updates, by virtual lane", &pma::vl_flow_control_errors},
    {"--vlxmitcounters", "time spent waiting to send, by virtual lane", &pma::vl_xmit_wait},
    {"--swportvlcong", "a switch's congestion discards, by virtual lane", &pma::switch_vl_congestion},
    {"--rcvcc", "congestion notices received", &pma::rcv_congestion_control},
    {"--slrcvfecn", "forward congestion notices, by service level", &pma::sl_rcv_fecn},
    {"--slrcvbecn", "backward congestion notices, by service level", &pma::sl_rcv_becn},
    {"--xmitcc", "time spent congested", &pma::xmit_congestion_control},
    {"--vlxmittimecc", "time spent congested, by virtual lane", &pma::vl_xmit_time_congestion},
    {"-c,--smplctl", "the sampler's settings", &pma::samples_control},
    {"--sample-result", "what the sampler counted", &pma::samples_result},
    {"--classportinfo", "the agent's ClassPortInfo", &pma::class_port_info},
    {"-x,--extended", "the 64-bit counters", &pma::extended_counters},
}};

class Perfquery final : public Command {
 public:
  void declare(CommandLine& line) override {
    for (size_t place = 0; place < attribute_options.size(); ++place) {
      line.flag(attribute_options[place].names, fmt::format("Show {}", attribute_options[place].help),
                [this, place] { chosen_ = std::min(chosen_, place); });
    }
    line.flag("-a,--all_ports", "Sum all ports of the node, or those listed", query_.selection.summed);
    line.flag("-l,--loop_ports", "Show each port instead of a sum", query_.selection.each);
    line.flag("-r,--reset_after_read", "Clear the counters once they are read", query_.reset);
    line.flag("-R,--Reset_only", "Clear the counters without reading them", [this] {
      query_.reset = true;
      query_.read = false;
    });
    line.number("--sample", "TICKS", "Have the node count traffic for so many ticks; see --sample-result",
                query_.sample_ticks, 1);
    line.flag("--fabric", "Read every linked port of every fabric given", whole_fabric_);
    only_.declare(line, "With --fabric, read the cables of");
    line.seconds("--interval", "Show what was counted in each interval; nothing is reset", rounds_.interval);
    line.number("--count", "COUNT", "Stop after so many intervals", rounds_.count, 1);
    line.flag("--json", "Print JSON; with --interval, a document on each line",
              [this] { query_.json = rounds_.json = true; });
    address_.declare(line);
    source_.declare(line, {.json = false});
    line.operands("[ADDRESS [PORTS [RESET_MASK]]]",
                  "ADDRESS is a LID, GUID, GID or node name; by default, the local port. PORTS is a port, "
                  "a list such as 1,4,8 or 1-10, or 255 for all. RESET_MASK chooses the counters to clear",
                  operands_, 0, 3);
    line.example("", "The local port's counters");
    line.example("-x 32 1", "The 64-bit counters of LID 32, port 1");
    line.example("-l leaf3 1-10", "Ten ports of the switch named leaf3");
    line.example("-R 32 2 0x0fff", "Clear the error counters of port 2");
    line.example("--fabric --via all --json", "Every port of every fabric");
    line.example("--fabric --only 'gpu[01-04]'", "Both ends of the cables of four hosts");
    line.example("--interval 1 32 1", "One port's rates, each second");
  }

  Result<Ending> run(Context& context) override {
    if (chosen_ < attribute_options.size()) query_.attribute = attribute_options[chosen_].attribute;
    IBX_TRY(check_combination());
    if (query_.sample_ticks) query_.attribute = &pma::samples_control;
    if (query_.attribute == &pma::rcv_error_details) rounds_.wanted = rounds_.wanted | error_detail_counters;
    return whole_fabric_ ? run_on_fabrics(context) : run_on_node(context);
  }

 private:
  [[nodiscard]] Result<> check_combination() const {
    const bool chose = chosen_ < attribute_options.size();
    if (rounds_.count && !rounds_.interval) return usage_error("--count needs --interval");
    if (only_.is_given() && !whole_fabric_) return usage_error("--only needs --fabric");
    if (query_.sample_ticks && (query_.reset || (chose && query_.attribute != &pma::samples_control))) {
      return usage_error("--sample only starts a sample; read it afterwards with --sample-result");
    }
    if (!whole_fabric_ && !rounds_.interval) return {};
    const std::string_view mode = whole_fabric_ ? "--fabric" : "--interval";
    if (query_.reset || query_.sample_ticks || operands_.size() > 2) {
      return usage_error("{} only reads: it cannot be used with -r, -R, a reset mask or --sample", mode);
    }
    if (chose && query_.attribute != &pma::extended_counters && query_.attribute != &pma::rcv_error_details) {
      return usage_error("{} cannot read {}; of the optional groups it takes only -E", mode, query_.attribute->name);
    }
    if (whole_fabric_ && (!operands_.empty() || query_.selection.summed)) {
      return usage_error("--fabric shows each port of every node, so it takes neither an address nor -a");
    }
    return {};
  }

  Result<Ending> run_on_fabrics(Context& context) {
    source_.use_name_map(address_.name_map());
    return read_fabrics(context, rounds_, source_, only_);
  }

  Result<Ending> run_on_node(Context& context) {
    IBX_TRY(source_.require_live("perfquery without --fabric"));
    if (source_.discovery_options().source) return usage_error("--source needs --fabric");
    PortSelection& selection = query_.selection;
    if (operands_.size() > 1) selection.ports = IBX_TRY(parse_port_list(operands_[1]));
    if (operands_.size() > 2) {
      query_.reset_mask = parse_u64(trim(operands_[2]));
      if (!query_.reset_mask) return usage_error("the reset mask '{}' is not a number such as 0x0fff", operands_[2]);
    }
    address_.set_changes_fabric(query_.reset || query_.sample_ticks);
    fabric_.port_needs() = {.smps = selection.each || selection.summed || rounds_.interval, .link = false};
    const Connection connection = IBX_TRY(fabric_.open_one(context, "ask one node (--fabric reads several)"));
    Engine& engine = *connection.engine;
    const LocalPort& local = engine.port();
    if (local.link_up() && !is_unicast(local.lid)) IBX_TRY(check_can_route_by_lid(local));
    const auto address = operands_.empty() ? std::nullopt : std::optional<std::string_view>(operands_.front());
    const auto nodes = IBX_TRY(address_.resolve_all(context, engine, fabric_.config(), address));
    if (rounds_.interval) return watch(context, connection, nodes, address);
    std::optional<FabricsDocument> document;
    IBX_TRY(ask_each(context, nodes, query_.json ? Headings::no : Headings::yes, [&](const Destination& node) {
      const NodeQuery query = query_for(node);
      return PmaClient::open(engine, node.endpoint, query.selection.ports.front(), smp_address_of)
          .and_then([&](PmaClient client) { return run_node_query(context, connection.via, client, query, document); });
    }));
    return RunOutcome::healthy;
  }

  [[nodiscard]] NodeQuery query_for(const Destination& node) const {
    NodeQuery query = query_;
    std::vector<PortNumber>& ports = query.selection.ports;
    // With no address, the stock tool reads the local port even under -a.
    if (ports.empty()) ports = {query.selection.summed && !operands_.empty() ? all_ports : node.port.value_or(0)};
    return query;
  }

  Result<Ending> watch(Context& context, const Connection& connection, std::span<const Destination> nodes,
                       std::optional<std::string_view> address) {
    Engine& engine = *connection.engine;
    std::vector<WatchedNode> watched;
    for (const Destination& node : nodes) {
      const PortSelection selection = query_for(node).selection;
      const bool is_lid = address && parse_address(*address, address_.form()) == TypedAddress(node.endpoint.lid);
      LidFollower::Search search = [&,
                                    typed = nodes.size() > 1 ? std::optional<std::string_view>(node.name) : address] {
        return address_.resolve(context, engine, fabric_.config(), typed);
      };
      watched.push_back({IBX_TRY(PmaClient::open(engine, node.endpoint, selection.ports.front(), smp_address_of)),
                         selection, is_lid ? nullptr : std::move(search)});
    }
    return watch_nodes(context, rounds_, connection.via, watched);
  }

  FabricSource source_;
  FabricOptions& fabric_ = source_.ports();
  AddressOptions address_{Reach::lid};
  std::vector<std::string> operands_;
  size_t chosen_ = attribute_options.size();
  OnlyOption only_;
  NodeQuery query_;
  Rounds rounds_;
  bool whole_fabric_ = false;
};

}  // namespace

extern const Applet applet{"perfquery",
                           "",
                           "Read and reset port counters, of one node or a whole fabric",
                           {.incomplete = 1},
                           make_command<Perfquery>,
                           Links::required};

}  // namespace ibx::applets::perfquery
