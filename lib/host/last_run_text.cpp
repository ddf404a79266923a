// The file that keeps a LastRun. A line belongs to the adapter or port before it, and '-' stands for nothing.
//
//   ibx-host 1
//   boot ID
//   adapter GUID PCI-ADDRESS NAME
//   port NUMBER BEST-RATE HAD-IPOIB
//   counter FILE VALUE FIRST-READ ALLOWED-FROM GAINED GREW-AT
#include <algorithm>

#include "base/lines.h"
#include "base/text.h"
#include "host/last_run.h"

namespace ibx::host {
namespace {

constexpr std::string_view last_run_heading = "ibx-host 1";

std::string word_for(const std::string& text) { return text.empty() ? "-" : text; }
std::string text_in(std::string_view word) { return word == "-" ? "" : std::string(word); }

class LastRunReader {
 public:
  // False for a line that is not as text() writes it.
  bool take(std::string_view line) {
    const std::vector<std::string_view> words = split_words(line);
    if (words.empty()) return true;
    if (words[0] == "boot" && words.size() == 2) {
      run.boot_id = text_in(words[1]);
      return true;
    }
    if (words[0] == "adapter" && words.size() >= 4) return take_adapter(words, line);
    if (words[0] == "port" && words.size() == 4) return take_port(words);
    return words[0] == "counter" && words.size() == 7 && take_counter(words);
  }

  LastRun run;

 private:
  bool take_adapter(std::span<const std::string_view> words, std::string_view line) {
    const auto guid = parse_u64(words[1]);
    const std::string name(trim(line.substr(static_cast<size_t>(words[3].data() - line.data()))));
    run.adapters.push_back({{name, text_in(words[2]), Guid{guid.value_or(0)}}});
    port_ = nullptr;
    return guid.has_value();
  }

  bool take_port(std::span<const std::string_view> words) {
    const auto number = parse_number<PortNumber>(words[1], 10);
    const auto rate = words[2] == "-" ? LinkRate() : parse_link_rate(words[2]);
    if (run.adapters.empty() || !number || !rate || (words[3] != "0" && words[3] != "1")) return false;
    port_ = &(run.adapters.back().ports[*number] = {*rate, words[3] == "1"});
    return true;
  }

  bool take_counter(std::span<const std::string_view> words) {
    const auto moment_in = [](std::string_view word) -> std::optional<UnixTime> {
      const auto seconds = parse_number<int64_t>(word, 10);
      return seconds ? std::optional(UnixTime(std::chrono::seconds(*seconds))) : std::nullopt;
    };
    const auto* counter = std::ranges::find(host_counters, words[1], &HostCounter::file);
    const auto value = parse_u64(words[2], 10), gained = parse_u64(words[5], 10);
    const auto first_read = moment_in(words[3]), allowed_from = moment_in(words[4]), grew_at = moment_in(words[6]);
    if (port_ == nullptr || counter == host_counters.end() || !value || !gained) return false;
    if (!first_read || !allowed_from || !grew_at) return false;
    port_->counters.at(static_cast<size_t>(counter - host_counters.begin())) =
        KnownCounter{*value, *first_read, *allowed_from, *gained, *grew_at};
    return true;
  }

  KnownPort* port_ = nullptr;
};

}  // namespace

Result<LastRun> LastRun::parse(std::string_view text, std::string_view file_name) {
  LastRunReader reader;
  bool has_heading = false;
  IBX_TRY(for_each_line(text, file_name, [&](const Line& line) -> Result<> {
    if (has_heading ? reader.take(line.text) : trim(line.text) == last_run_heading) {
      has_heading = true;
      return {};
    }
    return fail("this is no line of a file that begins '{}'", last_run_heading);
  }));
  if (!has_heading) return fail("{} is empty", file_name);
  return std::move(reader.run);
}

std::string LastRun::text() const {
  const auto seconds = [](UnixTime moment) { return moment.time_since_epoch().count(); };
  std::string lines = fmt::format("{}\nboot {}\n", last_run_heading, word_for(boot_id));
  for (const KnownAdapter& adapter : adapters) {
    lines += fmt::format("adapter {} {} {}\n", to_string(adapter.guid), word_for(adapter.pci_address),
                         without_controls(adapter.name));
    for (const auto& [number, port] : adapter.ports) {
      lines += fmt::format("port {} {} {:d}\n", number, port.best_rate.known() ? to_string(port.best_rate) : "-",
                           port.had_ipoib);
      for (size_t i = 0; i < host_counters.size(); ++i) {
        const auto& one = port.counters.at(i);
        if (!one) continue;
        lines += fmt::format("counter {} {} {} {} {} {}\n", host_counters.at(i).file, one->value,
                             seconds(one->first_read), seconds(one->allowed_from), one->gained, seconds(one->grew_at));
      }
    }
  }
  return lines;
}

}  // namespace ibx::host
