#include "impact/output.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "model/naming/host_list.h"
#include "report/colour.h"

namespace ibx::impact {
namespace {

using Basis = routing::Crossing::Basis;

bool is_plain_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' || letter == '_' || letter == '.';
}

// A host chooses its own description. To scontrol, ALL is every node.
bool is_safe_for_slurm(const std::string& host) {
  return std::ranges::all_of(host, is_plain_letter) && !host.starts_with('-') && to_lower(host) != "all";
}

std::string places_text(std::span<const check::Place> places) { return without_controls(to_string(places)); }

std::string hosts_text(const std::vector<std::string>& hosts) { return without_controls(to_host_list(hosts)); }

// Routes can touch every host of a large fabric, in no order that ranges would shorten. JSON has the names.
std::string hosts_or_count(const std::vector<std::string>& hosts) {
  constexpr size_t longest_list = 120;
  std::string list = hosts_text(hosts);
  return list.size() <= longest_list ? list : count_of(hosts.size(), "host");
}

std::string percent_of(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string_view state_of(const LostManager& manager) {
  return check::state_name({manager.at, std::nullopt, manager.state});
}

// Switches that fare alike share a line.
void write_uplinks(Output& out, std::span<const Uplinks> switches, std::string_view below) {
  std::map<std::pair<size_t, std::string>, std::vector<check::Place>> alike;
  for (const Uplinks& one : switches) {
    if (one.left == one.now) continue;
    std::string text = fmt::format("{} of {} left", one.left, count_of(one.now, "uplink"));
    if (one.left != 0 && one.share_left && one.share_now) {
      text += fmt::format(", for {} of the rate {} (now {})", percent_of(*one.share_left), below,
                          percent_of(*one.share_now));
    }
    alike[{one.left, text}].emplace_back(check::AtNode{{one.at}});
  }
  for (const auto& [fate, places] : alike) out.print("uplinks: {}: {}\n", places_text(places), fate.second);
}

void write_hosts(Output& out, const Impact& impact) {
  const Painter paint(out);
  if (!impact.cut_off.empty()) {
    out.print("{}: {} ({})\n", paint(Style::bad, "cut off"), hosts_text(impact.cut_off),
              count_of(impact.cut_off.size(), "host"));
  }
  if (!impact.unnamed.empty()) {
    std::vector<std::string> ports;
    for (const LinkEnd& end : impact.unnamed) ports.push_back(to_string(end));
    out.print("{}, with no host's name: {}\n", paint(Style::bad, "cut off"), without_controls(some_of(ports)));
  }
  if (!impact.lose_rail.empty()) {
    out.print("{}: {} ({})\n", paint(Style::warning, "lose a rail"), hosts_text(impact.lose_rail),
              count_of(impact.lose_rail.size(), "host"));
  }
  if (impact.hurts_hosts()) return;
  out.print("hosts: {}\n", impact.unknown.empty() ? "none is cut off or loses a rail; a path remains to each"
                                                  : "none of those that are known is cut off or loses a rail");
}

void write_routes(Output& out, const Routes& routes) {
  if (routes.basis == Basis::unknown) {
    return out.write("routes: not known; the hosts have no LIDs, or the switches may use private tables\n");
  }
  if (routes.crossing == 0) return out.write("routes: none between the other hosts crosses there\n");
  out.print("routes: {} of {} {}, from {} to {}\n", routes.crossing, routes.all,
            routes.basis == Basis::tables ? "cross there now" : "may cross there, by all shortest paths",
            hosts_or_count(routes.from), routes.from == routes.to ? "each other" : hosts_or_count(routes.to));
  out.write("  the subnet manager will route anew; on an uneven tree, ftree may give way to minhop\n");
}

void write_managers(Output& out, const Impact& impact) {
  if (!impact.managers_left) return out.write("subnet manager: the file does not say where it is\n");
  if (impact.lost_managers.empty()) return out.write("subnet manager: none is lost\n");
  std::vector<std::string> lost;
  for (const LostManager& manager : impact.lost_managers) {
    lost.push_back(to_string(manager.at) + (manager.state ? fmt::format(" ({})", state_of(manager)) : ""));
  }
  out.print("{}: {}; {}\n", Painter(out)(Style::bad, "subnet manager lost"), without_controls(some_of(lost)),
            *impact.managers_left == 0 ? "no other can take over" : count_of(*impact.managers_left, "other") + " left");
}

void write_job(Output& out, const TouchedJob& job, const std::optional<Routes>& routes) {
  std::vector<std::string> effects;
  if (!job.cut_off.empty()) effects.push_back("cut off: " + hosts_text(job.cut_off));
  if (!job.lose_rail.empty()) effects.push_back("lose a rail: " + hosts_text(job.lose_rail));
  if (job.crosses)
    effects.emplace_back(routes->basis == Basis::tables ? "its routes cross there" : "its routes may cross there");
  out.print("job {}{}: {}\n", without_controls(job.id), job.user.empty() ? "" : " (" + without_controls(job.user) + ")",
            join(effects, "; "));
}

void write_uplinks(JsonWriter& json, std::string_view key, std::span<const Uplinks> switches) {
  const auto array = json.key(key).array();
  for (const Uplinks& one : switches) {
    const auto object = json.object();
    json.member("name", one.at.name);
    json.member("guid", one.at.guid);
    json.member("uplinks", one.now);
    json.member("uplinks_left", one.left);
    json.member("share", one.share_now);
    json.member("share_left", one.share_left);
  }
}

void write_routes(JsonWriter& json, const std::optional<Routes>& routes) {
  if (!routes) return json.value(nullptr);
  const auto object = json.object();
  const bool is_known = routes->basis != Basis::unknown;
  json.member("basis", to_string(routes->basis));
  json.member("crossing", is_known ? std::optional(routes->crossing) : std::nullopt);
  json.member("all", is_known ? std::optional(routes->all) : std::nullopt);
  json.list("from", routes->from);
  json.list("to", routes->to);
}

void write_managers(JsonWriter& json, const Impact& impact) {
  json.member("managers_left", impact.managers_left);
  const auto array = json.key("lost_managers").array();
  for (const LostManager& manager : impact.lost_managers) {
    const auto object = json.object();
    write_members(json, manager.at);
    json.member("state", state_of(manager));
  }
}

void write_jobs(JsonWriter& json, std::span<const TouchedJob> jobs) {
  const auto array = json.key("jobs").array();
  for (const TouchedJob& job : jobs) {
    const auto object = json.object();
    json.member("id", job.id);
    json.member("user", job.user.empty() ? std::nullopt : std::optional(job.user));
    json.list("cut_off", job.cut_off);
    json.list("lose_rail", job.lose_rail);
    json.member("crosses", job.crosses);
  }
}

}  // namespace

std::string hurt_hosts(std::span<const Impact> impacts, std::vector<std::string>& unsafe) {
  std::set<std::string> hosts;
  for (const Impact& impact : impacts) {
    hosts.insert(impact.cut_off.begin(), impact.cut_off.end());
    hosts.insert(impact.lose_rail.begin(), impact.lose_rail.end());
  }
  std::vector<std::string> safe;
  std::ranges::partition_copy(hosts, back_inserter(safe), back_inserter(unsafe), is_safe_for_slurm);
  return to_host_list(std::move(safe));
}

std::string drain_command(const Impact& impact) {
  std::vector<std::string> unsafe;
  const std::string hosts = hurt_hosts({&impact, 1}, unsafe);
  if (hosts.empty()) return "";
  // 'sinfo -R' shows only the first 20 characters.
  constexpr size_t longest_reason = 60;
  std::string reason = "IB: ";
  for (const char letter : to_string(std::span(impact.places))) {
    if (is_plain_letter(letter) || std::string_view(" ,[]").find(letter) != std::string_view::npos) reason += letter;
  }
  return fmt::format("scontrol update nodename='{}' state=drain reason='{}'", hosts, reason.substr(0, longest_reason));
}

void write_text(Output& out, std::string_view via, const Impact& impact, bool lists_jobs) {
  const Painter paint(out);
  out.print("{}: {}\n", paint(Style::bold, via),
            impact.places.empty() ? "nothing is taken out" : "without " + places_text(impact.places));
  write_hosts(out, impact);
  write_uplinks(out, impact.leaves, "of the hosts");
  write_uplinks(out, impact.upper_switches, "from below");
  if (impact.routes) write_routes(out, *impact.routes);
  write_managers(out, impact);
  for (const TouchedJob& job : impact.jobs) write_job(out, job, impact.routes);
  if (lists_jobs && impact.jobs.empty())
    out.write("jobs: none has a host that is hurt, or a route that is known to cross there\n");
  for (const std::string& what : impact.unknown) out.print("{}\n", without_controls(what));
  std::vector<std::string> unsafe;
  hurt_hosts({&impact, 1}, unsafe);
  if (!unsafe.empty()) out.print("not fit to be named to Slurm: {}\n", without_controls(some_of(unsafe)));
  if (const std::string command = drain_command(impact); !command.empty()) out.print("to drain them:\n  {}\n", command);
}

void write_json(JsonWriter& json, const Impact& impact) {
  std::vector<std::string> places;
  for (const check::Place& place : impact.places) places.push_back(to_string(place));
  json.list("places", places);
  json.list("cut_off", impact.cut_off);
  json.list("lose_rail", impact.lose_rail);
  json.list("unnamed", impact.unnamed, [&](const LinkEnd& end) { ibx::write_json(json, end); });
  write_uplinks(json, "leaves", impact.leaves);
  write_uplinks(json, "upper_switches", impact.upper_switches);
  write_routes(json.key("routes"), impact.routes);
  write_managers(json, impact);
  write_jobs(json, impact.jobs);
  json.list("unknown", impact.unknown);
  const std::string command = drain_command(impact);
  json.member("drain", command.empty() ? std::nullopt : std::optional(command));
}

}  // namespace ibx::impact
