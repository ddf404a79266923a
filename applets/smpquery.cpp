#include "applets/common/address_options.h"
#include "applets/smpquery/operations.h"
#include "base/text.h"

namespace ibx::applets::smpquery {
namespace {

std::string attribute_help() {
  std::string text = "Attributes, in either case:";
  for (const Operation& operation : operations()) {
    text += fmt::format("\n  {} or {}{}", operation.name, operation.alias, operation.takes_port ? ", for a PORT" : "");
  }
  return text;
}

Result<> run_as_json(const Operation& operation, Query query, JsonWriter& json) {
  const SmpAddress& address = query.reader.address();
  json.member("attribute", operation.name);
  json.member("lid", address.lid == Lid{} ? std::nullopt : std::optional(address.lid));
  json.member("route", address.route ? std::optional(to_string(*address.route)) : std::nullopt);
  if (operation.takes_port) json.member("port", query.port);
  query.json = &json;
  return operation.run(query);
}

class SmpQuery final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("ATTRIBUTE ADDRESS [PORT]",
                  "ADDRESS is a LID, GUID, GID, node name or directed route; PORT is 0 if left out", words_, 2,
                  std::numeric_limits<size_t>::max());
    line.flag("-c,--combined", "The address is two words: a LID, then a directed route from there",
              [this] { address_.set_form(AddressForm::combined); });
    line.flag("-x,--extended", "Ask for PortInfo as one who knows extended speeds", extended_speeds_);
    line.flag("-K,--show_keys", "Print the M_Key", show_keys_);
    line.flag("--json", "Print JSON", json_);
    address_.declare(line);
    fabric_.declare(line);
    line.notes(attribute_help());
    line.example("portinfo 3 1", "Port 1 of the node with LID 3");
    line.example("--via sim portinfo leaf2 3", "A port of a switch, by its name, in the demonstration fabric");
    line.example("-D nodedesc 0,1", "Who is at the other end of port 1; works with no SM");
    line.example("-c nodeinfo 6 0,12", "The node behind port 12 of the switch with LID 6");
  }

  Result<Ending> run(Context& context) override {
    const Operation* operation = find_operation(words_[0]);
    if (operation == nullptr) return fail("there is no attribute '{}'; --help lists them", words_[0]);
    const bool combined = address_.form() == AddressForm::combined;
    if (combined && words_.size() < 3) return usage_error("-c needs a LID and then a route, such as 6 0,12");
    const PortNumber port = operation->takes_port ? IBX_TRY(port_at(combined ? 3 : 2)) : 0;

    fabric_.port_needs().link = false;
    const Connection connection = IBX_TRY(fabric_.open_one(context, "look up an address"));
    const std::string address = combined ? words_[1] + ' ' + words_[2] : words_[1];
    const auto nodes = IBX_TRY(address_.resolve_all(context, *connection.engine, fabric_.config(), address));
    Output json_text;  // kept back, so that a failure leaves no half document
    std::optional<FabricsDocument> document;
    if (json_) document.emplace(json_text);
    IBX_TRY(ask_each(context, nodes, json_ ? Headings::no : Headings::yes, [&](const Destination& node) {
      Query query{.reader = {*connection.engine, node.smp},
                  .port = port,
                  .extended_speeds = extended_speeds_,
                  .keys = show_keys_ ? Keys::shown : Keys::hidden,
                  .names = [this, &context]() -> const NodeNameMap& { return address_.names(context); },
                  .out = context.out};
      return document ? run_as_json(*operation, query, document->fabric(connection.via)) : operation->run(query);
    }));
    document.reset();
    context.out.write(json_text.text());
    return RunOutcome::healthy;
  }

 private:
  [[nodiscard]] Result<PortNumber> port_at(size_t word) const {
    if (word >= words_.size()) return 0;
    if (const auto port = parse_number<PortNumber>(words_[word])) return *port;
    return usage_error("'{}' is not a port number from 0 to 255", words_[word]);
  }

  FabricOptions fabric_;
  AddressOptions address_{Reach::smp};
  std::vector<std::string> words_;
  bool extended_speeds_ = false;
  bool show_keys_ = false;
  bool json_ = false;
};

}  // namespace

extern const Applet applet{
    "smpquery",     "", "Read one subnet management attribute of a node", stock_statuses, make_command<SmpQuery>,
    Links::required};

}  // namespace ibx::applets::smpquery
