#include "applets/common/address_options.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "node/port_control.h"

namespace ibx::applets::portstate {
namespace {

Result<PortAction> parse_action(std::string_view word) {
  if (word == "enable") return PortAction::enable;
  if (word == "disable") return PortAction::disable;
  if (word == "reset") return PortAction::reset;
  return usage_error("'{}' is not enable, disable or reset", word);
}

std::string status_text(const PortStatus& status) {
  return fmt::format("{}, {}{}", to_string(status.state), to_string(status.physical_state),
                     status.rate ? ", " + to_string(*status.rate) : "");
}

void write_status(JsonWriter& json, const std::optional<PortStatus>& status) {
  if (!status) return json.value(nullptr);
  const auto object = json.object();
  json.member("state", to_string(status->state));
  json.member("physical_state", to_string(status->physical_state));
  json.member("rate", status->rate ? std::optional(to_string(*status->rate)) : std::nullopt);
}

class PortStateCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("ADDRESS PORT [enable|disable|reset]",
                  "ADDRESS is a LID, GUID, GID, node name or directed route; with no action, nothing is changed",
                  words_, 2, 3);
    line.flag("--force", "Take a link down even if this command reaches the node through it, or others need it",
              force_);
    line.flag("--json", "Print JSON", json_);
    address_.declare(line);
    fabric_.declare(line);
    line.example("leaf2 3", "Show the state and rate of port 3 of leaf2");
    line.example("leaf2 3 disable", "Take its link out of service");
    line.example("-D 0,1,9 4 reset", "Have a link train again, at a switch given by its route");
  }

  Result<int> run(Context& context) override {
    const auto port = parse_number<PortNumber>(words_[1], 10);
    if (!port) return usage_error("'{}' is not a port number from 0 to 255", words_[1]);
    std::optional<PortAction> action;
    if (words_.size() > 2) action = IBX_TRY(parse_action(words_[2]));
    // Other tools ignore a route's first entry; here that would change a port of the wrong node.
    if (address_.form() == AddressForm::directed && trim(split(words_[0], ',').front()) != "0") {
      return usage_error("a directed route begins with 0, as in 0,1,7, and '{}' does not", words_[0]);
    }
    address_.set_changes_fabric(has_action());

    fabric_.port_needs().link = false;
    const Connection connection = IBX_TRY(fabric_.open_one(context, "look up an address"));
    const auto nodes = IBX_TRY(address_.resolve_all(context, *connection.engine, fabric_.config(), words_[0]));
    std::optional<FabricsDocument> document;
    IBX_TRY(ask_each(context, nodes, Headings::no, [&](const Destination& node) {
      return run_on(context, connection, node, *port, action, document);
    }));
    return exit_success;
  }

 private:
  Result<> run_on(Context& context, const Connection& connection, const Destination& destination, PortNumber port,
                  std::optional<PortAction> action, std::optional<FabricsDocument>& document) {
    const NodeNameMap& names = address_.names(context);
    if (!destination.smp.route || destination.smp.lid != Lid{}) return usage_error("a combined route will not do here");
    PortControl asked = IBX_TRY(PortControl::reach(*connection.engine, *destination.smp.route, port));
    std::optional<PortControl> other_end =
        action && action != PortAction::enable && !force_ ? IBX_TRY(asked.safe_other_end()) : std::nullopt;
    PortControl& control = other_end ? *other_end : asked;

    const std::string name = names.name_of(control.node_guid(), control.description());
    const std::string route = to_string(control.route());
    const std::optional<LinkEnd> far_end = control.far_end(names);
    const auto change =
        action ? control.apply(*action, force_, names) : control.status().map([](const PortStatus& now) {
          return PortChange{false, now, now};
        });
    const std::string asked_name = names.name_of(asked.node_guid(), asked.description());
    if (!change) return fail("{}: {}", asked_name, change.error().message);
    if (other_end) {
      std::string note = fmt::format("\"{}\" is reached through its port {}, so the link's other end was used",
                                     asked_name, asked.port());
      if (action == PortAction::disable) {
        note += fmt::format("; undo it with 'ibx portstate --via {} -G {} {} enable'", connection.via,
                            to_string(control.node_guid()), control.port());
      }
      context.report(note);
    }
    if (action == PortAction::enable && !change->sent && change->before.physical_state != PhysicalState::link_up) {
      context.report("this end was not disabled, and the link is down; the other end may be the one to enable");
    }

    if (json_) {
      if (!document) document.emplace(context.out);
      JsonWriter& json = document->fabric(connection.via);
      json.member("node", name);
      json.member("guid", control.node_guid());
      json.member("port", control.port());
      json.member("route", route);
      json.member("used_other_end", other_end.has_value());
      write_json(json.key("far_end"), far_end);
      write_change(json, *change);
    } else {
      context.out.print("\"{}\" port {} (route {}): {}\n", name, control.port(), route, change_text(*change));
      if (far_end) context.out.print("  far end: {}\n", to_string(*far_end));
    }
    return {};
  }

  [[nodiscard]] bool has_action() const { return words_.size() > 2; }

  [[nodiscard]] std::string change_text(const PortChange& change) const {
    const std::string before = status_text(change.before);
    if (!change.sent) return has_action() ? fmt::format("{} (already {}d)", before, words_[2]) : before;
    if (!change.after) return fmt::format("{} -> unknown: {} was sent, and the route is cut", before, words_[2]);
    return fmt::format("{} -> {}", before, status_text(*change.after));
  }

  void write_change(JsonWriter& json, const PortChange& change) const {
    json.member("action", has_action() ? std::optional(words_[2]) : std::nullopt);
    json.member("changed", change.sent);
    write_status(json.key("before"), change.before);
    write_status(json.key("after"), change.after);
  }

  FabricOptions fabric_;
  AddressOptions address_{Reach::directed};
  std::vector<std::string> words_;
  bool force_ = false;
  bool json_ = false;
};

}  // namespace

extern const Applet applet{"portstate", "", "Show a port's state, or enable, disable or reset it", 1,
                           make_command<PortStateCommand>};

}  // namespace ibx::applets::portstate
