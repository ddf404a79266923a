// The rate that a cable should have, to judge by the cables that are like it.
#pragma once

#include <memory>

#include "check/evidence/layout.h"

namespace ibx::check {

struct ExpectedRate {
  LinkRate rate;
  std::string source;  // goes before the rate: "the baseline has"
};

enum class Allowed : uint8_t { supported, enabled };

// Whether the end of a cable can run its share of this rate. True where that is not known.
bool allows(const Graph& graph, const Cable& cable, PortRef end, LinkRate rate, Allowed how);
// The end that rules a rate out, if one does.
std::optional<PortRef> end_without(const Graph& graph, const Cable& cable, LinkRate rate, Allowed how);

// Cables are alike if they join the same models of device and, between switches, the same tiers.
class RatePeers {
 public:
  explicit RatePeers(const Layout& layout);
  RatePeers(const RatePeers&) = delete;
  RatePeers& operator=(const RatePeers&) = delete;
  ~RatePeers();

  // None if it has all that can be expected. Its rate must be known.
  [[nodiscard]] std::optional<ExpectedRate> unmet_by(const Cable& cable) const;
  // It runs below its like, and the file lacks what would tell whether it was bought that way.
  [[nodiscard]] bool is_in_doubt(const Cable& cable) const;

 private:
  class Census;
  std::unique_ptr<const Census> census_;
};

}  // namespace ibx::check
