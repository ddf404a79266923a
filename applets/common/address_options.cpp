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
    form_flag("-D", "--Direct", "the address is a directed route, such as 0,1,7", AddressForm::directed);
  }
  form_flag("-L", "--Lid", "the address is a LID", AddressForm::lid);
  form_flag("-G", "--Guid", "the address is a GUID", AddressForm::guid);
  line.option(names("-s", "--sm_port"), "LID", "look addresses up at the SM with this LID",
              [this](std::string_view text) {
                return parse_unicast_lid(text).map([this](Lid lid) { options_.sa.sm_lid = lid; });
              });
  if (!line.has("--node-name-map")) {
    line.option("--node-name-map", "FILE", "names for nodes, by GUID", options_.node_name_map);
  }
}

Result<Destination> AddressOptions::resolve(Engine& engine, const IbdiagConfig& config,
                                            std::optional<std::string_view> text) const {
  ResolverOptions options = options_;
  options.sa.sm_key = config.sa_key;
  Resolver resolver(engine, reach_, options);
  return text ? resolver.resolve(*text, form_) : resolver.local_port();
}

}  // namespace ibx::applets
