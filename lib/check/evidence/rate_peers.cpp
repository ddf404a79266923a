#include "check/evidence/rate_peers.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

// So many links whose hardware can do no better were bought that way.
constexpr size_t fewest_links_by_design = 3;

// Every port has some width, so none means that a file did not say.
bool is_unstated(const Port& port, Allowed how) {
  return port.info &&
         port.info->get(how == Allowed::supported ? PortInfo::width_supported : PortInfo::width_enabled) == 0;
}

bool is_unstated(const Graph& graph, const Cable& cable, Allowed how) {
  return is_unstated(graph.port(cable.a()), how) && is_unstated(graph.port(cable.b()), how);
}

// With XDR, each plane is a link of one lane.
bool is_made_of_planes(const Graph& graph, const Cable& cable) {
  return cable.planes.size() > 1 || rate_of(graph, cable.planes.front()) == LinkRate{1, Speed::xdr};
}

bool port_allows(const Port& port, LinkRate rate, Allowed how) {
  if (!port.info || is_unstated(port, how)) return true;
  PortInfo needed;
  store_rate(rate, needed, needed);
  const auto has = [&](const auto& active, const auto& supported, const auto& enabled) {
    return (needed.get(active) & ~port.info->get(how == Allowed::supported ? supported : enabled)) == 0;
  };
  if (!has(PortInfo::width_active, PortInfo::width_supported, PortInfo::width_enabled)) return false;
  if (rate.speed < Speed::fdr) return has(PortInfo::speed_active, PortInfo::speed_supported, PortInfo::speed_enabled);
  if (rate.speed < Speed::xdr) {
    return has(PortInfo::extended_speed_active, PortInfo::extended_speed_supported, PortInfo::extended_speed_enabled);
  }
  return has(PortInfo::extended_speed2_active, PortInfo::extended_speed2_supported, PortInfo::extended_speed2_enabled);
}

// What iblinkinfo says that a link could be, which its reader stores as all that the port supports.
std::optional<LinkRate> rate_it_could_be(const Port& port) {
  if (!port.info || is_unstated(port, Allowed::supported)) return std::nullopt;
  for (const Speed speed :
       {Speed::xdr, Speed::ndr, Speed::hdr, Speed::edr, Speed::fdr, Speed::qdr, Speed::ddr, Speed::sdr}) {
    for (const uint8_t lanes : std::to_array<uint8_t>({12, 8, 4, 2, 1})) {
      if (port_allows(port, {lanes, speed}, Allowed::supported)) return LinkRate{lanes, speed};
    }
  }
  return std::nullopt;
}

// What a link trains to when nothing better works. Only XDR is built from single lanes.
bool is_last_resort(LinkRate rate, LinkRate better) {
  return (rate.lanes == 1 && better.lanes > 1 && rate.speed < Speed::xdr) ||
         (rate.speed == Speed::sdr && better.speed > Speed::sdr);
}

bool carries_less(LinkRate rate, LinkRate other) { return rate.data_bits_per_second() < other.data_bits_per_second(); }

}  // namespace

class RateCensus {
 public:
  void add(LinkRate rate) {
    ++counts_[{rate.speed, rate.lanes}];
    ++total_;
  }
  [[nodiscard]] size_t total() const { return total_; }
  [[nodiscard]] size_t count(LinkRate rate) const {
    const auto found = counts_.find({rate.speed, rate.lanes});
    return found != counts_.end() ? found->second : 0;
  }
  // Of equally common ones, the faster.
  [[nodiscard]] LinkRate commonest() const { return best(true); }
  [[nodiscard]] LinkRate fastest() const { return best(false); }

 private:
  [[nodiscard]] LinkRate best(bool by_count) const {
    const auto merit = [&](LinkRate rate) {
      return std::pair(by_count ? count(rate) : 0, rate.data_bits_per_second());
    };
    LinkRate winner;
    for (const auto& [key, links] : counts_) {
      if (const LinkRate rate{key.second, key.first}; merit(rate) > merit(winner)) winner = rate;
    }
    return winner;
  }

  std::map<std::pair<Speed, uint8_t>, size_t> counts_;
  size_t total_ = 0;
};

bool allows(const Graph& graph, const Cable& cable, PortRef end, LinkRate rate, Allowed how) {
  if (is_made_of_planes(graph, cable)) rate.lanes = 1;
  return port_allows(graph.port(end), rate, how);
}

std::optional<PortRef> end_without(const Graph& graph, const Cable& cable, LinkRate rate, Allowed how) {
  for (const PortRef end : {cable.a(), cable.b()}) {
    if (!allows(graph, cable, end, rate, how)) return end;
  }
  return std::nullopt;
}

class RatePeers::Census {
 public:
  explicit Census(const Layout& layout)
      : layout_(layout), graph_(layout.graph), knows_models_(!layout.snapshot.topology.is_listing()) {
    std::vector<const Cable*> rated;
    for (const Cable& cable : layout.cables.all()) {
      if (cable.is_internal || !rate_of(graph_, cable).known()) continue;
      rated.push_back(&cable);
      whole_fabric_.add(rate_of(graph_, cable));
    }
    if (is_even()) return;
    for (const Cable* cable : rated) {
      const LinkRate rate = rate_of(graph_, *cable);
      const LinkClass link_class = class_of(*cable);
      by_class_[link_class].add(rate);
      by_models_[in_any_tier(link_class)].add(rate);
      for (const Model& model : {link_class.first, link_class.second}) by_model_[in_any_tier(model)].add(rate);
      if (joins_switches(*cable)) parallel_[trunk_of(*cable)].add(rate);
    }
    for (const Cable* cable : rated) {
      const LinkClass link_class = class_of(*cable);
      if (is_at_its_limit(*cable, by_class_[link_class].commonest())) limited_[link_class].add(rate_of(graph_, *cable));
    }
  }

  [[nodiscard]] std::optional<ExpectedRate> stated_by_listing(const Cable& cable) const {
    const auto best = knows_models_ ? std::nullopt : rate_it_could_be(graph_.port(cable.a()));
    const LinkRate rate = rate_of(graph_, cable);
    // No cable in a socket has more lanes than four, so ports that claim more are not telling what it could do.
    if (!best || best->lanes > 4 || !carries_less(rate, *best)) return std::nullopt;
    // The two halves of a split port each offer four lanes.
    const bool is_split =
        rate.lanes == 2 && rate.speed == best->speed && whole_fabric_.count(rate) >= fewest_links_by_design;
    return is_split ? std::nullopt : std::optional(ExpectedRate{*best, "both ends support"});
  }

  [[nodiscard]] std::optional<ExpectedRate> expectation(const Cable& cable) const {
    if (is_even()) return std::nullopt;
    const LinkRate rate = rate_of(graph_, cable);
    const auto is_below = [&](LinkRate other) { return carries_less(rate, other); };
    const LinkClass link_class = class_of(cable);
    const RateCensus& alike = by_class_.at(link_class);
    if (const LinkRate usual = alike.commonest(); is_below(usual) && !is_excused(cable, usual)) {
      return as_in(alike, usual);
    }
    if (is_below(alike.commonest()) && !is_in_doubt(cable)) return std::nullopt;
    if (joins_switches(cable)) {
      const LinkRate beside = parallel_.at(trunk_of(cable)).fastest();
      if (is_below(beside)) return ExpectedRate{beside, "another link between these switches runs at"};
    }
    if (auto elsewhere = shown_elsewhere(cable, link_class)) return elsewhere;
    // Speed goes with the model, but a link that has no like can still be held to the usual width.
    const LinkRate wide{whole_fabric_.commonest().lanes, rate.speed};
    if (alike.total() > 1 || !is_below(wide) || is_at_its_limit(cable, wide)) return std::nullopt;
    return ExpectedRate{wide, "the usual width would give"};
  }

  [[nodiscard]] bool is_in_doubt(const Cable& cable) const {
    if (is_even() || (knows_models_ && !is_unstated(graph_, cable, Allowed::supported))) return false;
    const LinkClass link_class = class_of(cable);
    const LinkRate rate = rate_of(graph_, cable);
    const LinkRate best = by_models_.at(in_any_tier(link_class)).fastest();
    return carries_less(rate, by_class_.at(link_class).commonest()) ||
           (knows_both_models(link_class) && carries_less(rate, best) && !is_divided(cable, link_class, best));
  }

 private:
  struct Model {
    NodeType type;
    unsigned tier;
    uint32_t vendor_id;
    uint16_t device_id;
    auto operator<=>(const Model&) const = default;
  };
  using LinkClass = std::pair<Model, Model>;

  static Model in_any_tier(Model model) {
    model.tier = 0;
    return model;
  }
  static LinkClass in_any_tier(const LinkClass& link_class) {
    const Model a = in_any_tier(link_class.first);
    const Model b = in_any_tier(link_class.second);
    return std::minmax(a, b);
  }

  static ExpectedRate as_in(const RateCensus& alike, LinkRate rate) {
    const size_t count = alike.count(rate);
    return {rate, fmt::format("{} like it {} at", count_of(count, "link"), count == 1 ? "runs" : "run")};
  }

  [[nodiscard]] bool is_even() const { return whole_fabric_.count(whole_fabric_.fastest()) == whole_fabric_.total(); }

  [[nodiscard]] bool knows_both_models(const LinkClass& link_class) const {
    return knows_models_ && link_class.first.device_id != 0 && link_class.second.device_id != 0;
  }

  // However many links are slow, the few that are not show what the hardware can do.
  [[nodiscard]] std::optional<ExpectedRate> shown_elsewhere(const Cable& cable, const LinkClass& link_class) const {
    const LinkRate rate = rate_of(graph_, cable);
    const auto could_reach = [&](LinkRate best) {
      return carries_less(rate, best) && !is_divided(cable, link_class, best) && !is_at_its_limit(cable, best) &&
             (knows_both_models(link_class) || is_last_resort(rate, best));
    };
    const LinkClass models = in_any_tier(link_class);
    if (const RateCensus& alike = by_models_.at(models); could_reach(alike.fastest())) {
      return as_in(alike, alike.fastest());
    }
    // No such link is faster, but each of the two devices has faster links to others.
    const LinkRate first = by_model_.at(models.first).fastest();
    const LinkRate second = by_model_.at(models.second).fastest();
    const LinkRate best = carries_less(first, second) ? first : second;
    if (could_reach(best) && (is_last_resort(rate, best) || !end_without(graph_, cable, best, Allowed::supported))) {
      return ExpectedRate{best, "other links of such devices run at"};
    }
    const LinkRate wide{whole_fabric_.fastest().lanes, rate.speed};
    if (is_last_resort(rate, wide) && could_reach(wide)) return ExpectedRate{wide, "the width of others would give"};
    return std::nullopt;
  }

  // One of many halves of split ports. A half-width adapter has its full-width twin's device id, and
  // offers four lanes too, for slower speeds.
  [[nodiscard]] bool is_divided(const Cable& cable, const LinkClass& link_class, LinkRate whole) const {
    const LinkRate rate = rate_of(graph_, cable);
    if (rate.speed < whole.speed) return false;
    const bool may_be_split = !joins_switches(cable) || is_in_split_mode(graph_.node(cable.a().node)) ||
                              is_in_split_mode(graph_.node(cable.b().node));
    return rate.lanes == 2 && may_be_split && by_class_.at(link_class).count(rate) >= fewest_links_by_design;
  }

  [[nodiscard]] std::pair<NodeIndex, NodeIndex> trunk_of(const Cable& cable) const {
    return {layout_.cables.first_chip(cable.a().node), layout_.cables.first_chip(cable.b().node)};
  }

  [[nodiscard]] bool joins_switches(const Cable& cable) const {
    return graph_.node(cable.a().node).is_switch() && graph_.node(cable.b().node).is_switch();
  }

  [[nodiscard]] bool is_excused(const Cable& cable, LinkRate usual) const {
    if (!is_at_its_limit(cable, usual)) return false;
    const LinkRate rate = rate_of(graph_, cable);
    // Any one device may be of a slower model, but hardly of one with a single lane.
    return (!knows_models_ && rate.lanes > 1) || limited_.at(class_of(cable)).count(rate) >= fewest_links_by_design;
  }

  // As with a split port or a cheaper adapter. A speed that neither end offers is the cable's doing.
  [[nodiscard]] bool is_at_its_limit(const Cable& cable, LinkRate better) const {
    const LinkRate rate = rate_of(graph_, cable);
    // An adapter of half the rate has two planes. Three or one are what a fault leaves.
    if (is_made_of_planes(graph_, cable) && rate.speed == better.speed) return rate.lanes == 2;
    if (is_unstated(graph_, cable, Allowed::supported)) {
      // Without the models, a slow device cannot be told from a slow link.
      return !is_last_resort(rate, knows_models_ ? better : LinkRate{better.lanes, rate.speed});
    }
    if (!knows_models_) return end_without(graph_, cable, better, Allowed::supported).has_value();
    if (end_without(graph_, cable, {better.lanes, rate.speed}, Allowed::supported)) return true;
    return allows(graph_, cable, cable.a(), better, Allowed::supported) !=
           allows(graph_, cable, cable.b(), better, Allowed::supported);
  }

  [[nodiscard]] LinkClass class_of(const Cable& cable) const {
    const auto model = [&](NodeIndex index) {
      const Node& node = graph_.node(index);
      return Model{node.type(), joins_switches(cable) ? layout_.tiers[index] : 0, node.info.get(NodeInfo::vendor_id),
                   node.info.get(NodeInfo::device_id)};
    };
    const Model a = model(cable.a().node);
    const Model b = model(cable.b().node);
    return std::minmax(a, b);
  }

  const Layout& layout_;
  const Graph& graph_;
  bool knows_models_;
  RateCensus whole_fabric_;
  std::map<LinkClass, RateCensus> by_class_, by_models_, limited_;
  std::map<Model, RateCensus> by_model_;
  std::map<std::pair<NodeIndex, NodeIndex>, RateCensus> parallel_;
};

RatePeers::RatePeers(const Layout& layout) : census_(std::make_unique<Census>(layout)) {}
RatePeers::~RatePeers() = default;

std::optional<ExpectedRate> RatePeers::unmet_by(const Cable& cable) const {
  const auto usual = census_->expectation(cable);
  return usual ? usual : census_->stated_by_listing(cable);
}

bool RatePeers::is_in_doubt(const Cable& cable) const { return census_->is_in_doubt(cable); }

}  // namespace ibx::check
