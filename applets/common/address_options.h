#pragma once

#include "applets/common/fabric_options.h"
#include "applets/common/name_map_option.h"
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
  [[nodiscard]] const NameMapOption& name_map() const { return name_map_; }
  const NodeNameMap& names(const Context& context) { return name_map_.names(context); }
  // A name is then refused if it may mean another node: one that is silent, or one in a map that is broken.
  void set_changes_fabric(bool changes) { changes_fabric_ = changes; }

  // With no text: the local port.
  Result<Destination> resolve(const Context& context, Engine& engine, const IbdiagConfig& config,
                              std::optional<std::string_view> text);

 private:
  Reach reach_;
  AddressForm form_ = AddressForm::by_spelling;
  std::optional<Lid> sm_lid_;
  NameMapOption name_map_;
  bool changes_fabric_ = false;
};

}  // namespace ibx::applets
