#include "applets/common/address_options.h"

#include "applets/common/progress.h"
#include "base/text.h"

namespace ibx::applets {

void AddressOptions::declare(CommandLine& line) {
  const auto names = [&line](const std::string& letter, const std::string& word) {
    return line.has(letter) ? word : letter + "," + word;
  };
  const auto form_flag = [&](const char* letter, const char* word, std::string_view help, AddressForm form) {
    if (!line.has(word)) line.flag(names(letter, word), help, [this, form] { form_ = form; });
  };
  if (reach_ != Reach::lid) {
    form_flag("-D", "--Direct", "The address is a directed route, such as 0,1,7", AddressForm::directed);
  }
  form_flag("-L", "--Lid", "The address is a LID", AddressForm::lid);
  form_flag("-G", "--Guid", "The address is a GUID", AddressForm::guid);
  line.option(
      names("-s", "--sm_port"), "LID", "Look addresses up at the SM with this LID",
      [this](std::string_view text) { return parse_unicast_lid(text).map([this](Lid lid) { sm_lid_ = lid; }); });
  name_map_.declare(line);
}

Result<ResolverOptions> AddressOptions::options_for(const Context& context, const IbdiagConfig& config,
                                                    const std::optional<TypedAddress>& address) {
  ResolverOptions options{.sa = {config.sa_key, sm_lid_}, .for_change = changes_fabric_, .topology = topology_};
  const NodeName* name = address ? std::get_if<NodeName>(&*address) : nullptr;
  // The default map is read only when it is needed.
  if (name != nullptr || !name_map_.path().empty()) options.names = &names(context);
  if (name != nullptr && changes_fabric_ && name_map_.error()) {
    return fail("nothing was changed: without the node name map, '{}' may mean another node; give a LID or GUID",
                name->text);
  }
  return options;
}

Result<Destination> AddressOptions::resolve(const Context& context, Engine& engine, const IbdiagConfig& config,
                                            std::optional<std::string_view> text) {
  if (!text) return Resolver(engine, reach_, IBX_TRY(options_for(context, config, {}))).local_port();
  const TypedAddress address = IBX_TRY(parse_address(*text, form_));
  Resolver resolver(engine, reach_, IBX_TRY(options_for(context, config, address)));
  const Progress progress(context, "Finding the node");
  return resolver.resolve(address);
}

Result<std::vector<Destination>> AddressOptions::resolve_all(const Context& context, Engine& engine,
                                                             const IbdiagConfig& config,
                                                             std::optional<std::string_view> text) {
  if (!text) return std::vector{IBX_TRY(resolve(context, engine, config, text))};
  const TypedAddress address = IBX_TRY(parse_address(*text, form_));
  Resolver resolver(engine, reach_, IBX_TRY(options_for(context, config, address)));
  const Progress progress(context, "Finding the node");
  return resolver.resolve_all(address);
}

Result<> ask_each(const Context& context, std::span<const Destination> nodes, Headings headings,
                  const std::function<Result<>(const Destination&)>& ask) {
  if (nodes.size() == 1) return ask(nodes.front());
  size_t failed = 0;
  for (const Destination& node : nodes) {
    if (headings == Headings::yes) context.out.print("# {}\n", without_controls(node.name));
    Result<> outcome = ask(node);
    if (outcome) continue;
    if (outcome.error().is_usage) return outcome;
    context.report(fmt::format("\"{}\": {}", node.name, outcome.error().message));
    ++failed;
  }
  return failed == 0 ? Result<>() : fail("{} of {} adapters could not be read", failed, nodes.size());
}

}  // namespace ibx::applets
