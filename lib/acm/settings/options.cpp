#include "acm/settings/options.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace ibx::acm {
namespace {

template <typename T>
Result<> take_number(std::string_view text, T& target, uint64_t least, uint64_t most) {
  const auto value = parse_u64(text, 10);
  if (!value || *value < least || *value > most) return fail("expected a number from {} to {}", least, most);
  target = static_cast<T>(*value);
  return {};
}

template <typename Unit>
Result<> take_duration(std::string_view text, Duration& target, uint64_t least, uint64_t most) {
  Unit count{};
  IBX_TRY(take_number(text, count, least, most));
  target = count;
  return {};
}

Result<> take_lifetime(std::string_view text, std::optional<Duration>& target) {
  constexpr uint64_t most = 10'000'000;
  Duration lifetime{};
  if (text == "-1") {
    target.reset();
  } else if (take_duration<std::chrono::minutes>(text, lifetime, 0, most)) {
    target = lifetime;
  } else {
    return fail("expected minutes from 0 to {}, or -1 for never", most);
  }
  return {};
}

Result<> take_switch(std::string_view text, bool& target) {
  const std::string word = to_lower(text);
  if (const auto number = parse_u64(word)) {
    target = *number != 0;
  } else if (word == "yes" || word == "true" || word == "on") {
    target = true;
  } else if (word == "no" || word == "false" || word == "off") {
    target = false;
  } else {
    return fail("expected yes or no");
  }
  return {};
}

Result<> take_word_or_none(std::string_view text, std::string_view wanted, bool& target) {
  const std::string word = to_lower(text);
  if (word != wanted && word != "none") return fail("expected {} or none", wanted);
  target = word == wanted;
  return {};
}

Result<> take_path(std::string_view text, std::string& target) {
  target = text;
  return {};
}

Result<> take_server_mode(std::string_view text, Options& options) {
  constexpr std::array<std::string_view, 3> names{"unix", "loop", "open"};
  const auto* found = std::find(names.begin(), names.end(), to_lower(text));
  if (found == names.end()) return fail("expected unix, loop or open");
  options.server.mode = static_cast<ServerMode>(found - names.begin());
  return {};
}

Result<> take_route_preload(std::string_view text, Options& options) {
  // The stock manual page spells it the other way round.
  return take_word_or_none(text == "full_opensm_v1" ? "opensm_full_v1" : text, "opensm_full_v1",
                           options.preload_routes);
}

Result<> take_route_protocol(std::string_view text, Options& options) {
  const std::string word = to_lower(text);
  if (word != "sa" && word != "acm") return fail("expected sa or acm");
  options.multicast.gives_paths = word == "acm";
  return {};
}

Result<> take_group_mtu(std::string_view text, Options& options) {
  constexpr std::array<std::string_view, 5> by_code{"256", "512", "1024", "2048", "4096"};
  const auto* found = std::find(by_code.begin(), by_code.end(), text);
  if (found == by_code.end()) return fail("expected 256, 512, 1024, 2048 or 4096");
  options.multicast.speed.mtu = static_cast<uint8_t>(found - by_code.begin() + 1);
  return {};
}

// Only the rates that the stock daemon knows. It takes any other for 10, and would join a different group.
Result<> take_group_rate(std::string_view text, Options& options) {
  constexpr std::array<std::string_view, 9> by_code{"2", "10", "30", "5", "20", "40", "60", "80", "120"};
  const auto* found = std::find(by_code.begin(), by_code.end(), text);
  if (found == by_code.end()) return fail("expected 2, 5, 10, 20, 30, 40, 60, 80 or 120");
  options.multicast.speed.rate = static_cast<uint8_t>(found - by_code.begin() + 2);
  return {};
}

struct Setting {
  std::string_view name;
  std::string_view sample;  // the default; after '#', an example for an option that is best left unset
  std::string_view meaning;
  Result<> (*take)(std::string_view, Options&);
};

using Text = std::string_view;
constexpr Setting settings[] = {
    {"log_file", "#/var/log/ibacm.log", "A path, stdout or stderr. Unset: this file in the background, else stderr.",
     [](Text v, Options& o) { return take_path(v, o.log_file); }},
    {"log_level", "0", "0: changes of state. 1: also each failure and SA notice. 2: also each request.",
     [](Text v, Options& o) { return take_number(v, o.log_level, 0, 255); }},
    {"lock_file", "#/run/ibacm.pid", "Holds the process id, and keeps a second daemon from starting.",
     [](Text v, Options& o) { return take_path(v, o.server.lock_file); }},
    {"server_mode", "unix", "unix: a local socket. loop: TCP on 127.0.0.1. open: TCP for anyone, unauthenticated.",
     take_server_mode},
    {"server_port", "6125", "The TCP port for loop and open.",
     [](Text v, Options& o) { return take_number(v, o.server.port, 0, 65535); }},
    {"acme_plus_kernel_only", "no", "yes: leave out the links through which librdmacm finds the daemon.",
     [](Text v, Options& o) { return take_switch(v, o.server.hidden_from_librdmacm); }},
    {"timeout", "2000", "Milliseconds to wait for each answer from the SA or another host.",
     [](Text v, Options& o) { return take_duration<std::chrono::milliseconds>(v, o.timeout, 1, 600'000); }},
    {"retries", "2", "How often an unanswered query is sent again.",
     [](Text v, Options& o) { return take_number(v, o.retries, 0, 100); }},
    {"sa_depth", "8", "The most queries that each port has waiting at the SA.",
     [](Text v, Options& o) { return take_number(v, o.sa_depth, 1, 1024); }},
    {"path_table", "yes", "Fetch all of a port's paths in one query once a job has asked for many of them.",
     [](Text v, Options& o) { return take_switch(v, o.path_table); }},
    {"sm_check_interval", "60", "Seconds between checks that the SM has not been restarted.",
     [](Text v, Options& o) { return take_duration<std::chrono::seconds>(v, o.sm_check_interval, 1, 86400); }},
    {"sa_notices", "yes", "Have the SA report each port that comes or goes. On large fabrics, no spares the SM.",
     [](Text v, Options& o) { return take_switch(v, o.sa_notices); }},
    {"cache_size", "100000", "The most paths that each port keeps, at about 200 bytes each.",
     [](Text v, Options& o) { return take_number(v, o.cache_size, 1, 10'000'000); }},
    {"addr_prot", "acm", "acm: ask and answer for names and IP addresses by multicast. none: do neither.",
     [](Text v, Options& o) { return take_word_or_none(v, "acm", o.multicast.enabled); }},
    {"min_mtu", "2048", "The multicast group's MTU. It must be the same on all hosts.", take_group_mtu},
    {"min_rate", "10", "The multicast group's rate in Gb/s. It must be the same on all hosts.", take_group_rate},
    {"route_prot", "sa", "sa: paths come from the SA. acm: to hosts found by multicast, from their group.",
     take_route_protocol},
    {"route_timeout", "30", "Minutes for which a path is kept; -1 is for ever.",
     [](Text v, Options& o) { return take_lifetime(v, o.route_lifetime); }},
    {"addr_timeout", "1440", "Minutes for which other hosts' addresses are kept; -1 is for ever.",
     [](Text v, Options& o) { return take_lifetime(v, o.address_lifetime); }},
    {"loopback_prot", "local", "local: make the path from a port to itself here. none: ask the SA for it.",
     [](Text v, Options& o) { return take_word_or_none(v, "local", o.local_loopback); }},
    {"node_descriptions", "no", "Look names up in node descriptions. Any host can claim any description.",
     [](Text v, Options& o) { return take_switch(v, o.node_descriptions); }},
    {"support_ips_in_addr_cfg", "0", "1: take IP addresses in the address file as addresses, not as names.",
     [](Text v, Options& o) { return take_switch(v, o.ips_in_address_file); }},
    {"route_preload", "none", "opensm_full_v1: fill the cache from route_data_file.", take_route_preload},
    {"route_data_file", "/etc/rdma/ibacm_route.data", "A dump of path records.",
     [](Text v, Options& o) { return take_path(v, o.route_file); }},
    {"addr_preload", "none", "acm_hosts: read addr_data_file.",
     [](Text v, Options& o) { return take_word_or_none(v, "acm_hosts", o.preload_hosts); }},
    {"addr_data_file", "/etc/rdma/ibacm_hosts.data", "Lines of a name or IP address and a GID.",
     [](Text v, Options& o) { return take_path(v, o.hosts_file); }},
};

// Accepted and ignored, so that a stock ibacm_opts.cfg gives no warnings.
constexpr Text without_effect[] = {"resolve_depth", "send_depth",        "recv_depth",
                                   "provider",      "provider_lib_path", "umad_debug_level"};

Result<> take_setting(Words words, Options& options) {
  const std::string name = to_lower(words[0]);
  if (std::find(std::begin(without_effect), std::end(without_effect), name) != std::end(without_effect)) return {};
  for (const Setting& setting : settings) {
    if (setting.name != name) continue;
    if (words.size() != 2) return fail("{} takes one value", name);
    const Result<> taken = setting.take(words[1], options);
    if (!taken) return fail("{} '{}': {}", name, words[1], taken.error().message);
    return {};
  }
  return fail("unknown option '{}'", words[0]);
}

}  // namespace

Result<Options> parse_options(std::string_view text, std::string_view file_name, Warnings& warnings) {
  Options options;
  IBX_TRY(for_each_setting(text, file_name, warnings, [&](Words words) { return take_setting(words, options); }));
  return options;
}

std::string sample_options_file() {
  std::string text = "# Options for acmd (ibacm), one 'name value' a line. These are the defaults.\n";
  for (const Setting& setting : settings) {
    const bool unset = setting.sample.starts_with('#');
    text += fmt::format("\n# {}\n{}{} {}\n", setting.meaning, unset ? "# " : "", setting.name,
                        setting.sample.substr(unset ? 1 : 0));
  }
  return text;
}

}  // namespace ibx::acm
