#pragma once

#include "applets/common/fabric_options.h"
#include "applets/common/name_map_option.h"
#include "resolve/resolver.h"

namespace ibx::applets {

// The options that say how to read an address: -D, -L, -G, -s and --node-name-map.
class AddressOptions {
 public:
  explicit AddressOptions(Reach reach) : reach_(reach) {}

  // Call it after declaring the applet's own options: a name that the applet has taken is left to it. -D is left out
  // for an applet that needs a LID.
  void declare(CommandLine& line);

  [[nodiscard]] AddressForm form() const { return form_; }
  // For smpquery's -c. The text to resolve is then the LID and the route, with a blank between.
  void set_form(AddressForm form) { form_ = form; }
  [[nodiscard]] const NameMapOption& name_map() const { return name_map_; }
  const NodeNameMap& names(const Context& context) { return name_map_.names(context); }
  // A command that changes the fabric refuses a name that could also mean a silent node, and any name while the node
  // name map is broken.
  void set_changes_fabric(bool changes) { changes_fabric_ = changes; }
  // Addresses are then looked up in this, with no further discovery.
  void use_topology(const Topology& topology) { topology_ = &topology; }

  // With no text: the local port.
  Result<Destination> resolve(const Context& context, Engine& engine, const IbdiagConfig& config,
                              std::optional<std::string_view> text);
  // The same, but a host's name means all its adapters, unless the command changes the fabric.
  Result<std::vector<Destination>> resolve_all(const Context& context, Engine& engine, const IbdiagConfig& config,
                                               std::optional<std::string_view> text);

 private:
  Result<ResolverOptions> options_for(const Context& context, const IbdiagConfig& config,
                                      const std::optional<TypedAddress>& address);

  Reach reach_;
  AddressForm form_ = AddressForm::by_spelling;
  std::optional<Lid> sm_lid_;
  NameMapOption name_map_;
  bool changes_fabric_ = false;
  const Topology* topology_ = nullptr;
};

enum class Headings : uint8_t { no, yes };
// Calls `ask` for each node. With several nodes, a failure is reported and the rest are still asked.
Result<> ask_each(const Context& context, std::span<const Destination> nodes, Headings headings,
                  const std::function<Result<>(const Destination&)>& ask);

}  // namespace ibx::applets
