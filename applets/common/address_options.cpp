#include "applets/common/address_options.h"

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

Result<Destination> AddressOptions::resolve(const Context& context, Engine& engine, const IbdiagConfig& config,
                                            std::optional<std::string_view> text) {
  ResolverOptions options;
  options.for_change = changes_fabric_;
  options.sa.sm_lid = sm_lid_;
  options.sa.sm_key = config.sa_key;
  std::optional<TypedAddress> address;
  if (text) address = IBX_TRY(parse_address(*text, form_));
  const bool is_name = address && std::holds_alternative<NodeName>(*address);
  // The default map is read only when it is needed.
  if (is_name || !name_map_.path().empty()) options.names = &names(context);
  if (is_name && changes_fabric_ && name_map_.error()) {
    return fail("nothing was changed: without the node name map, '{}' may mean another node; give a LID or GUID",
                *text);
  }
  Resolver resolver(engine, reach_, options);
  return address ? resolver.resolve(*address) : resolver.local_port();
}

}  // namespace ibx::applets
