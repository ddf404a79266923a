// Whom an outage hurts. Only what holds under any routing is said: the new tables are not predicted.
#pragma once

#include "formats/slurm/slurm_jobs.h"
#include "impact/outage.h"
#include "routing/crossing.h"

namespace ibx::impact {

// A switch's cables towards the tier above; a leaf's to any other switch.
struct Uplinks {
  LinkEnd at;
  size_t now = 0, left = 0;
  // Their rate as a share of that of the links below. None if a rate is unknown, or nothing is below.
  std::optional<double> share_now, share_left;
};

struct LostManager {
  LinkEnd at;
  std::optional<SmState> state;
};

struct TouchedJob {
  std::string id, user;
  std::vector<std::string> cut_off, lose_rail;
  bool crosses = false;  // a route between its hosts does or may
};

struct Routes {
  routing::Crossing::Basis basis;
  uint64_t crossing = 0, all = 0;
  std::vector<std::string> from, to;
};

// Hosts have their short names, in order.
struct Impact {
  std::vector<check::Place> places;
  std::vector<std::string> cut_off;     // they keep no working port in this fabric
  std::vector<std::string> lose_rail;   // they lose some and keep others
  std::vector<LinkEnd> unnamed;         // ports that are cut off, of routers and of adapters that name no host
  std::vector<Uplinks> leaves;          // all of them
  std::vector<Uplinks> upper_switches;  // those that lose uplinks
  std::optional<Routes> routes;         // between the ports that stay; none if no trunk is lost
  std::vector<LostManager> lost_managers;
  std::optional<size_t> managers_left;  // none if the snapshot does not say where they are
  std::vector<TouchedJob> jobs;
  std::vector<std::string> unknown;  // sentences that begin "could not"

  [[nodiscard]] bool hurts_hosts() const { return !cut_off.empty() || !lose_rail.empty() || !unnamed.empty(); }
};

// The host that did not answer, if the subnet manager still knows it. Otherwise empty.
std::string silent_host_of(const check::Layout& layout, const Failure& failure);
// Whether forwarding tables would tell more of it.
bool takes_trunks(const Graph& graph, const Loss& loss);

Impact assess(const check::Layout& layout, const Outage& outage, std::span<const SlurmJob> jobs = {});

}  // namespace ibx::impact
