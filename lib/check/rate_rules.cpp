// Links that are narrower or slower than they should be.
#include <algorithm>

#include "base/text.h"
#include "check/fabric_check.h"
#include "model/names.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

// So many links whose hardware can do no better were bought that way.
constexpr size_t fewest_links_by_design = 3;

struct Expectation {
  LinkRate rate;
  std::string source;                     // goes before the rate: "the baseline has"
  std::optional<LinkRate> of_all_planes;  // the rate that falls short, where that is not the link's own
};

bool falls_short(LinkRate rate, LinkRate expected) {
  return expected.known() && (rate.lanes < expected.lanes || rate.speed < expected.speed);
}

enum class Allowed : uint8_t { supported, enabled };

// Every port has some width, so none means that a file did not say.
bool is_unstated(const Port& port, Allowed how) {
  return port.info &&
         port.info->get(how == Allowed::supported ? PortInfo::width_supported : PortInfo::width_enabled) == 0;
}

bool is_unstated(const Graph& graph, const Link& link, Allowed how) {
  return is_unstated(graph.port(link.a), how) && is_unstated(graph.port(link.b), how);
}

bool allows(const Port& port, LinkRate rate, Allowed how) {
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

// The end that rules a rate out, if one does.
std::optional<PortRef> end_without(const Graph& graph, const Link& link, LinkRate rate, Allowed how) {
  if (!allows(graph.port(link.a), rate, how)) return link.a;
  return allows(graph.port(link.b), rate, how) ? std::nullopt : std::optional(link.b);
}

bool is_cable(const Graph& graph, const Link& link) {
  return !is_aggregation_node(graph.node(link.a.node)) && !is_aggregation_node(graph.node(link.b.node));
}

// What a link trains to when nothing better works. Only XDR is built from single lanes.
bool is_last_resort(LinkRate rate, LinkRate better) {
  return (rate.lanes == 1 && better.lanes > 1 && rate.speed < Speed::xdr) ||
         (rate.speed == Speed::sdr && better.speed > Speed::sdr);
}

bool carries_less(LinkRate rate, LinkRate other) { return rate.data_bits_per_second() < other.data_bits_per_second(); }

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

// Links are alike if they join the same models of device and, between switches, the same tiers.
class Likeness {
 public:
  Likeness(const FabricCheck& check, std::span<const Link> links)
      : graph_(check.graph), tiers_(check.tiers), knows_models_(!check.snapshot.topology.is_listing()) {
    for (const Link& link : links) whole_fabric_.add(rate_of(graph_, link));
    if (is_even()) return;
    for (const Link& link : links) {
      const LinkRate rate = rate_of(graph_, link);
      const Sort sort = sort_of(link);
      by_sort_[sort].add(rate);
      by_models_[in_any_tier(sort)].add(rate);
      if (is_cable(graph_, link)) {
        for (const Model& model : {sort.first, sort.second}) by_model_[in_any_tier(model)].add(rate);
      }
      if (joins_switches(link)) parallel_[{link.a.node, link.b.node}].add(rate);
    }
    for (const Link& link : links) {
      const Sort sort = sort_of(link);
      if (is_at_its_limit(link, by_sort_[sort].commonest())) limited_[sort].add(rate_of(graph_, link));
    }
  }

  [[nodiscard]] std::optional<Expectation> expectation(const Link& link) const {
    if (is_even()) return std::nullopt;
    const LinkRate rate = rate_of(graph_, link);
    const auto is_below = [&](LinkRate other) { return carries_less(rate, other); };
    const Sort sort = sort_of(link);
    const RateCensus& alike = by_sort_.at(sort);
    if (const LinkRate usual = alike.commonest(); is_below(usual) && !is_excused(link, usual)) {
      return as_in(alike, usual);
    }
    if (is_below(alike.commonest()) && !is_in_doubt(link)) return std::nullopt;
    if (joins_switches(link)) {
      const LinkRate beside = parallel_.at({link.a.node, link.b.node}).fastest();
      if (is_below(beside)) return Expectation{beside, "another link between these switches runs at"};
    }
    if (auto elsewhere = shown_elsewhere(link, sort)) return elsewhere;
    // Speed goes with the model, but a link that has no like can still be held to the usual width.
    const LinkRate wide{whole_fabric_.commonest().lanes, rate.speed};
    if (alike.total() > 1 || !is_below(wide) || is_at_its_limit(link, wide)) return std::nullopt;
    return Expectation{wide, "the usual width would give"};
  }

  // It runs below its like, and the file lacks what would tell whether it was bought that way.
  [[nodiscard]] bool is_in_doubt(const Link& link) const {
    if (is_even() || (knows_models_ && !is_unstated(graph_, link, Allowed::supported))) return false;
    const Sort sort = sort_of(link);
    const LinkRate rate = rate_of(graph_, link);
    const LinkRate best = by_models_.at(in_any_tier(sort)).fastest();
    return carries_less(rate, by_sort_.at(sort).commonest()) ||
           (knows_both_models(sort) && carries_less(rate, best) && !is_divided(link, sort, best));
  }

 private:
  struct Model {
    NodeType type;
    bool is_aggregation_node;
    unsigned tier;
    uint32_t vendor_id;
    uint16_t device_id;
    auto operator<=>(const Model&) const = default;
  };
  using Sort = std::pair<Model, Model>;

  static Model in_any_tier(Model model) {
    model.tier = 0;
    return model;
  }
  static Sort in_any_tier(const Sort& sort) {
    const Model a = in_any_tier(sort.first);
    const Model b = in_any_tier(sort.second);
    return std::minmax(a, b);
  }

  static Expectation as_in(const RateCensus& alike, LinkRate rate) {
    const size_t count = alike.count(rate);
    return {rate, fmt::format("{} like it {} at", count_of(count, "link"), count == 1 ? "runs" : "run")};
  }

  [[nodiscard]] bool is_even() const { return whole_fabric_.count(whole_fabric_.fastest()) == whole_fabric_.total(); }

  [[nodiscard]] bool knows_both_models(const Sort& sort) const {
    return knows_models_ && sort.first.device_id != 0 && sort.second.device_id != 0;
  }

  // However many links are slow, the few that are not show what the hardware can do.
  [[nodiscard]] std::optional<Expectation> shown_elsewhere(const Link& link, const Sort& sort) const {
    if (!is_cable(graph_, link)) return std::nullopt;
    const LinkRate rate = rate_of(graph_, link);
    const auto could_reach = [&](LinkRate best) {
      return carries_less(rate, best) && !is_divided(link, sort, best) && !is_at_its_limit(link, best) &&
             (knows_both_models(sort) || is_last_resort(rate, best));
    };
    const Sort models = in_any_tier(sort);
    if (const RateCensus& alike = by_models_.at(models); could_reach(alike.fastest())) {
      return as_in(alike, alike.fastest());
    }
    // No such link is faster, but each of the two devices has faster links to others.
    const LinkRate first = by_model_.at(models.first).fastest();
    const LinkRate second = by_model_.at(models.second).fastest();
    const LinkRate best = carries_less(first, second) ? first : second;
    if (could_reach(best) && (is_last_resort(rate, best) || !end_without(graph_, link, best, Allowed::supported))) {
      return Expectation{best, "other links of such devices run at"};
    }
    const LinkRate wide{whole_fabric_.fastest().lanes, rate.speed};
    if (is_last_resort(rate, wide) && could_reach(wide)) return Expectation{wide, "the width of others would give"};
    return std::nullopt;
  }

  // A plane, or one of many halves of split ports. A half-width adapter has its full-width twin's device id, and
  // offers four lanes too, for slower speeds.
  [[nodiscard]] bool is_divided(const Link& link, const Sort& sort, LinkRate whole) const {
    const LinkRate rate = rate_of(graph_, link);
    if (rate.speed < whole.speed) return false;
    if (rate.speed == Speed::xdr && rate.lanes == 1) return true;
    const bool may_be_split = !joins_switches(link) || is_in_split_mode(graph_.node(link.a.node)) ||
                              is_in_split_mode(graph_.node(link.b.node));
    return rate.lanes == 2 && may_be_split && by_sort_.at(sort).count(rate) >= fewest_links_by_design;
  }

  [[nodiscard]] bool joins_switches(const Link& link) const {
    return graph_.node(link.a.node).is_switch() && graph_.node(link.b.node).is_switch();
  }

  [[nodiscard]] bool is_excused(const Link& link, LinkRate usual) const {
    if (!is_at_its_limit(link, usual)) return false;
    const LinkRate rate = rate_of(graph_, link);
    // Any one device may be of a slower model, but hardly of one with a single lane.
    return (!knows_models_ && rate.lanes > 1) || limited_.at(sort_of(link)).count(rate) >= fewest_links_by_design;
  }

  // As with a split port or a cheaper adapter. A speed that neither end offers is the cable's doing.
  [[nodiscard]] bool is_at_its_limit(const Link& link, LinkRate better) const {
    const LinkRate rate = rate_of(graph_, link);
    if (is_unstated(graph_, link, Allowed::supported)) {
      // Without the models, a slow device cannot be told from a slow link.
      return !is_last_resort(rate, knows_models_ ? better : LinkRate{better.lanes, rate.speed});
    }
    if (!knows_models_) return end_without(graph_, link, better, Allowed::supported).has_value();
    if (end_without(graph_, link, {better.lanes, rate.speed}, Allowed::supported)) return true;
    return allows(graph_.port(link.a), better, Allowed::supported) !=
           allows(graph_.port(link.b), better, Allowed::supported);
  }

  [[nodiscard]] Sort sort_of(const Link& link) const {
    const auto model = [&](NodeIndex index) {
      const Node& node = graph_.node(index);
      return Model{node.type(), is_aggregation_node(node), joins_switches(link) ? tiers_[index] : 0,
                   node.info.get(NodeInfo::vendor_id), node.info.get(NodeInfo::device_id)};
    };
    const Model a = model(link.a.node);
    const Model b = model(link.b.node);
    return std::minmax(a, b);
  }

  const Graph& graph_;
  const std::vector<unsigned>& tiers_;
  bool knows_models_;
  RateCensus whole_fabric_;
  std::map<Sort, RateCensus> by_sort_, by_models_, limited_;
  std::map<Model, RateCensus> by_model_;
  std::map<std::pair<NodeIndex, NodeIndex>, RateCensus> parallel_;
};

// People give the rate of a port with planes as their sum, and the first plane stands for the port.
std::optional<Expectation> unmet_by_port(const Graph& graph, const Link& link, Expectation stated) {
  for (const PortRef end : {link.a, link.b}) {
    const Node& node = graph.node(end.node);
    if (node.planes(end.port).size() == 1) continue;
    const LinkRate sum = node.summed_rate(end.port);
    // Planes of several speeds have no sum, and each is held to the speed alone.
    const LinkRate own = rate_of(graph, link);
    if (!sum.known())
      return own.speed < stated.rate.speed ? std::optional(Expectation{{own.lanes, stated.rate.speed}, stated.source})
                                           : std::nullopt;
    stated.of_all_planes = sum;
    return graph.end_port(end) == end && falls_short(sum, stated.rate) ? std::optional(stated) : std::nullopt;
  }
  return falls_short(rate_of(graph, link), stated.rate) ? std::optional(stated) : std::nullopt;
}

// A speed alone, such as HDR, leaves the width to the link's like.
std::optional<Expectation> unmet_floor(const Graph& graph, const Likeness& likeness, const Link& link,
                                       const RateFloor& floor, const char* source) {
  LinkRate actual = rate_of(graph, link);
  for (const PortRef end : {link.a, link.b}) {
    const Node& node = graph.node(end.node);
    if (node.planes(end.port).size() > 1 && node.summed_rate(end.port).known()) actual = node.summed_rate(end.port);
  }
  if (auto unmet = unmet_by_port(graph, link, {floor.asked_of(actual), source})) return unmet;
  const auto usual = floor.leaves_width_open() ? likeness.expectation(link) : std::nullopt;
  return usual && rate_of(graph, link).lanes < usual->rate.lanes ? usual : std::nullopt;
}

std::optional<Expectation> unmet_expectation(const FabricCheck& check, const Likeness& likeness, const Link& link) {
  const Graph& graph = check.graph;
  const auto& asked = check.criteria.expected_rate;
  if (asked && is_cable(graph, link)) {
    if (auto unmet = unmet_floor(graph, likeness, link, *asked, "--expect asks for")) return unmet;
  }
  if (const auto had = check.baseline_rates.find(link.a); had != check.baseline_rates.end()) {
    const char* const source = "the baseline has";
    // A plan that gives a rate gives it on purpose; a saved topology may have caught the fault already.
    if (check.criteria.baseline && check.criteria.baseline->is_plan) {
      return unmet_floor(graph, likeness, link, had->second, source);
    }
    if (falls_short(rate_of(graph, link), had->second.least)) return Expectation{had->second.least, source};
  }
  return asked ? std::nullopt : likeness.expectation(link);
}

std::string rate_advice(const FabricCheck& check, const Link& link, const Expectation& unmet, bool is_narrow) {
  if (unmet.of_all_planes && is_narrow) return "a plane is down or narrow: reseat or replace the cable";
  const LinkRate expected{unmet.of_all_planes ? rate_of(check.graph, link).lanes : unmet.rate.lanes, unmet.rate.speed};
  const auto lacks_it = [&](PortRef end) { return !allows(check.graph.port(end), expected, Allowed::supported); };
  if (check.snapshot.topology.is_listing() && (lacks_it(link.a) || lacks_it(link.b))) {
    return fmt::format("an end does not offer {}: see that the cable and the devices are meant for it",
                       to_string(expected));
  }
  if (lacks_it(link.a) && lacks_it(link.b)) {
    return fmt::format("neither end offers {}: see that the cable and the devices are meant for it",
                       to_string(expected));
  }
  if (const auto end = end_without(check.graph, link, expected, Allowed::supported)) {
    return fmt::format("{} does not offer {}: see that the device, its firmware and the cable are meant for it",
                       to_string(check.end_at(*end)), to_string(expected));
  }
  if (const auto end = end_without(check.graph, link, expected, Allowed::enabled)) {
    return fmt::format("{} supports {} but does not have it enabled; {} shows its settings",
                       to_string(check.end_at(*end)), to_string(expected), check.commands.show_settings(*end));
  }
  return fmt::format("{}, then {}; replace the cable if this stays",
                     is_narrow ? "reseat the cable at both ends" : "see that the cable is rated for that speed",
                     check.commands.retrain(check.leading_end(link.a)));
}

}  // namespace

void check_link_rates(FabricCheck& check) {
  const Graph& graph = check.graph;
  std::vector<Link> links = graph.links();
  const size_t unrated = std::erase_if(links, [&](const Link& link) { return !rate_of(graph, link).known(); });
  if (unrated != 0 && check.snapshot.topology.is_dump()) {
    check.verdict.unchecked.push_back(
        {"rates", fmt::format("the rate of {}: the file does not have it", count_of(unrated, "link"))});
  }
  std::vector<std::string> in_doubt;
  const Likeness likeness(check, links);
  for (const Link& link : links) {
    const auto expected = unmet_expectation(check, likeness, link);
    if (!expected && !check.criteria.expected_rate && likeness.is_in_doubt(link)) {
      in_doubt.push_back(fmt::format("{} at {}", link_text(check.end_at(link.a), check.end_at(link.b)),
                                     to_string(rate_of(graph, link))));
    }
    if (!expected) continue;
    const LinkRate rate = expected->of_all_planes.value_or(rate_of(graph, link));
    const bool is_narrow = rate.lanes < expected->rate.lanes;
    Finding& finding = check.report_link(
        is_narrow ? Kind::narrow_link : Kind::slow_link, link.a,
        fmt::format("at {}, where {} {}", to_string(rate), expected->source, to_string(expected->rate)),
        rate_advice(check, link, *expected, is_narrow));
    finding.rate = rate;
    finding.expected_rate = expected->rate;
  }
  if (in_doubt.empty()) return;
  const std::string count = count_of(in_doubt.size(), "slower link");
  check.verdict.unchecked.push_back(
      {"rates", fmt::format("whether {} could do better, as the file does not say what their ports support: {}", count,
                            some_of(std::move(in_doubt)))});
}

}  // namespace ibx::check
