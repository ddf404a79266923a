#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "wire/pma_counter.h"

namespace ibx::check {

// Those that a bad cable or transceiver moves. A link that goes down moves them a little too.
inline constexpr CounterSet physical_error_counters{Counter::symbol_errors, Counter::link_error_recoveries,
                                                    Counter::rcv_errors, Counter::local_link_integrity_errors,
                                                    Counter::excessive_buffer_overruns};

// How much a counter may gain on a sound link that goes down so often.
uint64_t errors_from_downs(Counter counter, uint64_t downs);

// The largest value of each error counter that is no finding.
class Thresholds {
 public:
  static constexpr const char* default_path = "/etc/infiniband-diags/error_thresholds";
  static constexpr size_t max_file_size = mebibyte;

  // What a port has been through, which only the built-in thresholds allow for.
  struct History {
    uint64_t link_downed = 0;
    bool faces_host = false;
    bool was_rebooted = false;  // its host is known to account for those downs
  };

  // Lines of `SymbolErrorCounter=10`, as ibqueryerrors reads them. A counter that is not named keeps its default.
  static Result<Thresholds> parse(std::string_view text, std::string_view file_name);
  // With no path: the default file if there is one.
  static Result<Thresholds> load(const std::string& path = {});

  // None for a counter that is not watched.
  [[nodiscard]] std::optional<uint64_t> of(Counter counter, const History& history) const;
  [[nodiscard]] CounterSet watched() const;
  // What the file gives, in its order; none is 'off'.
  using Given = std::pair<Counter, std::optional<uint64_t>>;
  [[nodiscard]] const std::vector<Given>& given() const { return lines_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  CounterSet named_;
  std::array<std::optional<uint64_t>, counter_count> given_;
  std::vector<Given> lines_;
  std::vector<std::string> warnings_;
};

}  // namespace ibx::check
