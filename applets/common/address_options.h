#pragma once

#include "applets/common/fabric_options.h"
#include "resolve/resolver.h"

namespace ibx::applets {

// The options that say how to read an address: -D, -L, -G, -s and --node-name-map.
class AddressOptions {
 public:
  explicit AddressOptions(Reach reach) : reach_(reach) {}

  // Call it after declaring the applet's own options: a name that the applet has taken is left to it.
  // -D is offered only where a route will do.
  void declare(CommandLine& line);

  [[nodiscard]] AddressForm form() const { return form_; }
  // For smpquery's -c. The text to resolve is then the LID and the route, with a blank between.
  void set_form(AddressForm form) { form_ = form; }
  // The path typed, for NodeNameMap::load().
  [[nodiscard]] const std::string& node_name_map() const { return options_.node_name_map; }

  // With no text: the local port.
  Result<Destination> resolve(Engine& engine, const IbdiagConfig& config, std::optional<std::string_view> text) const;

 private:
  Reach reach_;
  AddressForm form_ = AddressForm::by_spelling;
  ResolverOptions options_;
};

}  // namespace ibx::applets
