#include <sys/stat.h>

#include <cstring>

#include "acm/client/host_list.h"
#include "acm/settings/address_files.h"
#include "acm/settings/options.h"
#include "applets/acme/requests.h"
#include "applets/common/applet.h"
#include "base/text.h"
#include "port/local_ports.h"

namespace ibx::applets::acme {
namespace {

constexpr size_t largest_replaced_file = 64 * mebibyte;  // the daemon reads none that is larger
// Longer than either daemon waits for a silent SA, at its defaults.
constexpr Duration default_timeout = std::chrono::seconds(20);

CommandLine::Handler list_into(std::vector<std::string>& list) {
  return [&list](std::string_view text) -> Result<> {
    list = IBX_TRY(acm::expand_host_list(text));
    return {};
  };
}

CommandLine::Handler file_name_into(std::string& name, std::string_view usual) {
  return [&name, usual](std::string_view text) {
    name = text.empty() ? usual : text;
    return Result<>();
  };
}

class Acme final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.option("-d,--destination", "LIST", "Resolve paths to these, such as node[01-16],login",
                list_into(requests_.destinations));
    line.option("-s,--source", "LIST", "From each of these (default: the daemon chooses)",
                list_into(requests_.sources));
    line.option("-f,--format", "FORMAT", "Of -s and -d: i(p), n(ame), l(id), g(id) or u(nspecified, the default)",
                [this](std::string_view text) { return take_format(text); });
    line.flag("-c,--cached", "Only from the cache; a miss starts the lookup and fails", requests_.cached_only);
    line.flag("-v,--verify", "Check each path with the SA", requests_.verify);
    line.number("-C,--count", "COUNT", "Resolve each path so many times", requests_.repetitions);
    line.optional_value("-P,--counters", "WHICH",
                        "Show counters: the totals; 'col' for a column; endpoint N; 'all'; 's' for the -s address",
                        [this](std::string_view text) { return take_counter_scope(text); });
    line.optional_value("-e,--endpoints", "N", "List the endpoints, or the Nth of each port number",
                        [this](std::string_view text) -> Result<> {
                          requests_.listed_endpoint = parse_number<uint8_t>(text.empty() ? "0" : text, 10);
                          if (!requests_.listed_endpoint) return usage_error("'{}' is not an index up to 255", text);
                          return {};
                        });
    line.option("-S,--service", "LIST", "Daemons to ask: socket paths, or hosts (default: the local one)",
                list_into(services_));
    line.seconds("--timeout", "How long to wait for each answer (default: 20)", timeout_);
    line.flag("--json", "Print JSON", json_);
    line.optional_value("-A,--write-addresses", "FILE", "Write this host's address file (default: ibacm_addr.cfg)",
                        file_name_into(address_file_, acm::address_file_name));
    line.optional_value("-O,--write-options", "FILE", "Write a file of the daemon's options (default: ibacm_opts.cfg)",
                        file_name_into(options_file_, acm::options_file_name));
    line.option("-D,--folder", "FOLDER", "Where -A and -O write (default: /etc/rdma)", folder_);
    line.flag("-V,--verbose", "Say what -A and -O write", verbose_);
    line.example("-e", "List the daemon's endpoints");
    line.example("-d 10.1.0.7 -v", "Resolve an IPoIB address, and check the path with the SA");
    line.example("-f l -d '[1-64]' --json", "Resolve 64 LIDs");
    line.example("-P col", "See how often the cache has answered");
  }

  Result<Ending> run(Context& context) override {
    const bool asks =
        !requests_.destinations.empty() || requests_.counters != CounterScope::none || requests_.listed_endpoint;
    const bool writes = !address_file_.empty() || !options_file_.empty();
    IBX_TRY(check_usage(asks, writes));
    requests_.repetitions = std::max(requests_.repetitions, 1U);

    if (!address_file_.empty()) IBX_TRY(write_address_file(context));
    if (!options_file_.empty()) IBX_TRY(write_file(options_file_, acm::sample_options_file(), context));
    if (asks) return ask_services(context);
    if (verbose_) context.out.write("return status 0x0\n");
    return RunOutcome::healthy;
  }

 private:
  Result<> take_format(std::string_view text) {
    if (text.empty() || std::string_view("inlgu").find(text.front()) == std::string_view::npos) {
      return usage_error("'{}' is not one of i, n, l, g and u", text);
    }
    requests_.format = static_cast<AddressFormat>(text.front());
    return {};
  }

  Result<> take_counter_scope(std::string_view text) {
    const std::string word = to_lower(text);
    const auto index = parse_number<uint8_t>(word, 10);
    in_column_ = word.starts_with("col");
    requests_.counted_endpoint = index.value_or(0);
    if (word.empty() || word == "row" || in_column_ || index == 0) {
      requests_.counters = CounterScope::totals;
    } else if (index) {
      requests_.counters = CounterScope::one_endpoint;
    } else if (word == "all" || word == "s") {
      requests_.counters = word == "s" ? CounterScope::source : CounterScope::each_endpoint;
    } else {
      return usage_error("'{}' is not col, all, s or an index up to 255", text);
    }
    return {};
  }

  [[nodiscard]] Result<> check_usage(bool asks, bool writes) const {
    if (requests_.counters == CounterScope::source) {
      if (requests_.sources.size() != 1) return usage_error("-P s needs one address after -s");
    } else if (!requests_.sources.empty() && requests_.destinations.empty()) {
      return usage_error("-s needs -d or -P s");
    }
    if (!asks && !writes) return usage_error("give -d, -e or -P to ask the daemon, or -A or -O to write its files");
    if (json_ && writes) return usage_error("-A and -O have no JSON output");
    return {};
  }

  Result<> write_file(const std::string& name, std::string_view content, const Context& context) const {
    const std::string path = name.starts_with('/') ? name : fmt::format("{}/{}", folder_, name);
    if (verbose_) context.out.print("Generating {}\n", path);
    if (!name.starts_with('/')) mkdir(folder_.c_str(), 0755);  // if this matters, the write will say why
    if (holds_data(path) && IBX_TRY(read_file(path, largest_replaced_file)) != content) {
      const std::string copy = IBX_TRY(keep_copy_of(path, largest_replaced_file));
      context.report(fmt::format("the old {} is kept as {}", path, copy));
    }
    return replace_file(path, content);
  }

  Result<> write_address_file(const Context& context) const {
    const std::string entries = acm::address_file_lines(acm::short_host_name(), LocalPorts().list().ports);
    if (entries.empty()) return fail("this host has no InfiniBand port to list in {}", address_file_);
    IBX_TRY(write_file(address_file_, std::string(acm::address_file_heading) + entries, context));
    if (verbose_) context.out.write(entries);
    return {};
  }

  int ask_services(Context& context) {
    const auto answers = json_ ? json_answers(context.out) : stock_answers(context.out, in_column_);
    if (services_.empty()) services_.push_back(local_service());
    for (const std::string& service : services_) {
      answers->service(service);
      auto client = connect_to_service(service, timeout_.value_or(default_timeout));
      if (!client) {
        answers->unreachable(client.error().error_number);
        context.report(fmt::format("cannot reach {}: {}; is 'ibx acmd' running?", service,
                                   std::strerror(client.error().error_number)));
        continue;
      }
      ask(*client, requests_, *answers);
      if (const auto why = client->broken()) {
        answers->broken(*why);
        context.report(fmt::format("giving up on {}: {}", service, std::strerror(*why)));
      }
    }
    return answers->finish();
  }

  Requests requests_;
  std::vector<std::string> services_;
  std::optional<Duration> timeout_;
  bool in_column_ = false, json_ = false, verbose_ = false;
  std::string address_file_, options_file_;
  std::string folder_{acm::default_config_folder};
};

}  // namespace

extern const Applet applet{"acme",          "ib_acme",          "Ask the path service, or write its files",
                           stock_statuses,  make_command<Acme>, Links::required,
                           HelpGroup::paths};

}  // namespace ibx::applets::acme
