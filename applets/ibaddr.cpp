#include "applets/common/address_options.h"
#include "base/text.h"
#include "node/smp_reader.h"

namespace ibx::applets::ibaddr {
namespace {

class Ibaddr final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("[ADDRESS [PORT]]",
                  "ADDRESS is a LID, GUID, GID, node name or directed route; by default, the local port", words_, 0, 2);
    line.flag("-g,--gid_show", "Show the GID", gid_);
    line.flag("-l,--lid_show", "Show the range of LIDs", hex_lids_);
    line.flag("-L,--Lid_show,--Lid", "Show the range of LIDs in decimal", decimal_lids_);
    address_.declare(line);
    fabric_.declare(line);
    line.example("", "The GID and LIDs of the local port");
    line.example("-L gpu01", "The LIDs of a host, in decimal");
    line.example("-g 32", "The GID of the port with LID 32");
  }

  Result<Ending> run(Context& context) override {
    const auto port = parse_number<PortNumber>(words_.size() > 1 ? words_[1] : "0");
    if (!port) return usage_error("'{}' is not a port number from 0 to 255", words_[1]);
    if (!gid_ && !hex_lids_ && !decimal_lids_) gid_ = hex_lids_ = true;

    fabric_.port_needs().link = false;
    const Connection connection = IBX_TRY(fabric_.open_one(context, "look up an address"));
    const auto address = words_.empty() ? std::nullopt : std::optional<std::string_view>(words_[0]);
    const auto nodes = IBX_TRY(address_.resolve_all(context, *connection.engine, fabric_.config(), address));
    IBX_TRY(ask_each(context, nodes, Headings::yes, [&](const Destination& node) {
      return show(context, SmpReader(*connection.engine, node.smp), words_.size() < 2 ? node.port.value_or(0) : *port);
    }));
    return RunOutcome::healthy;
  }

 private:
  Result<> show(const Context& context, SmpReader reader, PortNumber port) const {
    const NodeInfo node = IBX_TRY(reader.node_with_port(port));
    const PortInfo info = IBX_TRY(reader.read<PortInfo>(port));

    const unsigned first = raw(info.get(PortInfo::lid)), last = first + (1U << info.get(PortInfo::lmc)) - 1;
    if (gid_)
      context.out.print("GID {} ", to_string(Gid{info.get(PortInfo::gid_prefix), node.get(NodeInfo::port_guid)}));
    if (decimal_lids_) {
      context.out.print("LID start {} end {}", first, last);
    } else if (hex_lids_) {
      context.out.print("LID start {:#x} end {:#x}", first, last);
    }
    context.out.write("\n");
    return {};
  }

  FabricOptions fabric_;
  AddressOptions address_{Reach::smp};
  std::vector<std::string> words_;
  bool gid_ = false;
  bool hex_lids_ = false;
  bool decimal_lids_ = false;
};

}  // namespace

extern const Applet applet{"ibaddr",       "", "Show a port's GID and LIDs", stock_statuses, make_command<Ibaddr>,
                           Links::optional};

}  // namespace ibx::applets::ibaddr
