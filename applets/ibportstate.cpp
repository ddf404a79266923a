#include <array>
#include <limits>

#include "applets/common/address_options.h"
#include "applets/ibportstate/operations.h"
#include "base/text.h"

namespace ibx::applets::ibportstate {
namespace {

constexpr std::array<const FieldInfo*, 11> link_fields{&PortInfo::state,
                                                       &PortInfo::physical_state,
                                                       &PortInfo::lid,
                                                       &PortInfo::sm_lid,
                                                       &PortInfo::lmc,
                                                       &PortInfo::width_supported,
                                                       &PortInfo::width_enabled,
                                                       &PortInfo::width_active,
                                                       &PortInfo::speed_supported,
                                                       &PortInfo::speed_enabled,
                                                       &PortInfo::speed_active};
constexpr std::array<const FieldInfo*, 3> extended_speed_fields{
    &PortInfo::extended_speed_supported, &PortInfo::extended_speed_enabled, &PortInfo::extended_speed_active};
constexpr std::array<const FieldInfo*, 3> xdr_speed_fields{
    &PortInfo::extended_speed2_supported, &PortInfo::extended_speed2_enabled, &PortInfo::extended_speed2_active};
constexpr std::array<const FieldInfo*, 3> key_fields{&PortInfo::m_key, &PortInfo::m_key_lease,
                                                     &PortInfo::m_key_protection};

bool has_key(const QueriedPort& port) { return !port.on_switch() || port.number == 0; }

void write_vendor_info(const QueriedPort& port, const MlnxExtendedPortInfo& info, Output& out) {
  out.print("# MLNX ext Port info: {} port {}\n", stock_text(port.address), port.number);
  dump_fields(out, MlnxExtendedPortInfo::fields(), info.bytes);
}

class Ibportstate final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("ADDRESS PORT [OPERATION]...", "ADDRESS is a LID, GUID, GID, node name or directed route", words_, 2,
                  std::numeric_limits<size_t>::max());
    line.flag("-K,--show_keys", "Print the M_Key", [this] { keys_ = Keys::shown; });
    line.flag("--force", "Take a link down even if this command reaches the node through it, or others need it",
              force_);
    address_.declare(line);
    fabric_.declare(line);
    line.notes(operations_help());
    line.example("leaf2 3", "Show port 3 of a switch, and the port at the other end");
    line.example("-D 0 1 reset", "Have the local adapter's link train again");
    line.example("12 3 espeed 2 reset", "Hold a link at EDR");
  }

  Result<Ending> run(Context& context) override {
    const auto number = parse_number<PortNumber>(words_[1]);
    if (!number) return usage_error("'{}' is not a port number from 0 to 255", words_[1]);
    const Operations asked = IBX_TRY(parse_operations(std::span(words_).subspan(2)));
    address_.set_changes_fabric(asked.changes);

    fabric_.port_needs().link = false;
    const Connection connection = IBX_TRY(fabric_.open_one(context, "look up an address"));
    Engine& engine = *connection.engine;
    const auto nodes = IBX_TRY(address_.resolve_all(context, engine, fabric_.config(), words_[0]));
    IBX_TRY(ask_each(context, nodes, Headings::yes, [&](const Destination& node) {
      return read_port(engine, node.smp, number, fabric_.config().ask_for_fdr10).and_then([&](const QueriedPort& port) {
        return asked.changes ? change(engine, port, asked, context) : query(engine, port, context);
      });
    }));
    return RunOutcome::healthy;
  }

 private:
  void write_info(const QueriedPort& port, const PortInfo& info, Output& out) const {
    out.print("# Port info: {} port {}\n", stock_text(port.address), port.number);
    dump_fields(out, link_fields, info.bytes);
    if (port.has_extended_speeds) dump_fields(out, extended_speed_fields, info.bytes);
    if (port.has_xdr_speeds) dump_fields(out, xdr_speed_fields, info.bytes);
    if (has_key(port)) dump_fields(out, key_fields, info.bytes, keys_);
  }

  void write_reading(std::string_view title, const QueriedPort& port, Output& out) const {
    out.print("{} PortInfo:\n", title);
    write_info(port, port.info, out);
    if (port.vendor) write_vendor_info(port, *port.vendor, out);
  }

  Result<> query(Engine& engine, const QueriedPort& port, Context& context) const {
    write_reading(port.on_switch() ? "Switch" : "CA/RT", port, context.out);
    if (!port.on_switch() || port.number == 0 || port.info.get(PortInfo::state) != PortState::active) return {};
    const auto peer = read_peer(engine, port, fabric_.config().ask_for_fdr10);
    if (!peer) return fail("the other end of the link: {}", peer.error().message);
    write_reading("Peer", *peer, context.out);
    for (const std::string& shortfall : shortfalls_of_link(port, *peer)) context.report(shortfall);
    return {};
  }

  Result<> change(Engine& engine, const QueriedPort& port, const Operations& asked, Context& context) {
    Output& out = context.out;
    const PortSettings& wanted = asked.settings;
    if (asked.sets_key && !has_key(port)) return fail("a switch has its M_Key on port 0, not on port {}", port.number);
    const bool is_needless =
        asked.only_if_disabled && port.info.get(PortInfo::physical_state) != PhysicalState::disabled;
    if (!force_ && !is_needless) IBX_TRY(check_safe_to_set(engine, port, wanted, address_.names(context)));

    write_reading(port.on_switch() ? "Initial Switch" : "Initial CA/RT", port, out);
    if (is_needless) {
      out.write("Port is already in enable state\n");
      if (!wanted.values.empty() || wanted.fdr10) context.report("the port was on, so the other values were not set");
      return {};
    }
    if (wanted.physical_state == PhysicalState::disabled) out.write("Disable may be irreversible\n");
    if (wanted.fdr10) {
      const MlnxExtendedPortInfo vendor = IBX_TRY(write_fdr10(engine, port, *wanted.fdr10));
      out.write("\nAfter MLNXExtendedPortInfo set:\n");
      write_vendor_info(port, vendor, out);
    }
    const PortInfo after = IBX_TRY(write_port_info(engine, port, wanted));
    out.write("\nAfter PortInfo set:\n");
    write_info(port, after, out);
    return {};
  }

  FabricOptions fabric_;
  AddressOptions address_{Reach::smp};
  std::vector<std::string> words_;
  Keys keys_ = Keys::hidden;
  bool force_ = false;
};

}  // namespace

extern const Applet applet{"ibportstate",
                           "",
                           "Show or set a port's state, width, speed, LID or key",
                           stock_statuses,
                           make_command<Ibportstate>,
                           Links::optional};

}  // namespace ibx::applets::ibportstate
