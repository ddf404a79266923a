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

// The largest value of each error counter that is no finding.
class Thresholds {
 public:
  static constexpr const char* default_path = "/etc/infiniband-diags/error_thresholds";
  static constexpr size_t max_file_size = mebibyte;

  // Lines of `SymbolErrorCounter=10`, as ibqueryerrors reads them. A counter that is not named keeps its default.
  static Result<Thresholds> parse(std::string_view text, std::string_view file_name);
  // With no path: the default file if there is one.
  static Result<Thresholds> load(const std::string& path = {});

  // None for a counter whose total is not judged.
  [[nodiscard]] std::optional<uint64_t> of(Counter counter) const;
  // A file names it, so its threshold is exact, with no allowance for restarts.
  [[nodiscard]] bool is_given(Counter counter) const { return named_.contains(counter); }
  // Those whose total or gain is judged.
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
