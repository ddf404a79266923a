#pragma once

#include "applets/common/fabric_source.h"
#include "check/diagnosis.h"

namespace ibx::applets {

// --fail-on, --ignore and --nagios, and the printing of verdicts, for every applet that judges fabrics.
class VerdictOptions {
 public:
  using TextWriter = std::function<void(Output&, size_t, const ibx::check::Verdict&)>;
  // How a fabric is written, given its place among the snapshots. The defaults are check's write_text and write_json.
  struct Writers {
    TextWriter text;
    std::function<void(JsonWriter&, size_t, const ibx::check::Verdict&)> json;
  };

  void declare(CommandLine& line);
  // --hosts, for an applet whose findings hurt hosts.
  void declare_hosts(CommandLine& line);
  // --csv, for an applet that judges cabling.
  void declare_csv(CommandLine& line);
  // Reads the list of known faults. Call it before the fabric is read, so that a mistake costs no sweep.
  Result<> prepare(const FabricSource& source);
  // Prints a verdict for each snapshot, and says how the run ends.
  Ending report(const Context& context, const FabricSource& source, std::span<const Snapshot> snapshots,
                std::vector<ibx::check::Examination> examinations, Writers writers = {}) const;

  // The steps of prepare() and report(), for an applet that judges something other than snapshots.
  Result<> load_known_faults();
  [[nodiscard]] ibx::check::Conclusion conclude(std::vector<ibx::check::Examination> examinations) const;
  [[nodiscard]] RunOutcome outcome(std::span<const ibx::check::Verdict> verdicts) const;
  [[nodiscard]] bool as_plugin() const { return as_plugin_; }
  [[nodiscard]] bool has_own_format() const { return as_plugin_ || hosts_only_ || as_csv_; }
  // `names` has an entry for each verdict. Returns the exit status for Nagios.
  int print_as_plugin(const Context& context, std::span<const std::string> names,
                      const ibx::check::Conclusion& conclusion, const TextWriter& write) const;

 private:
  [[nodiscard]] Ending print_csv(const Context& context, const FabricSource& source,
                                 std::span<const Snapshot> snapshots,
                                 std::span<const ibx::check::Examination> examinations) const;

  ibx::check::Severity fail_on_ = ibx::check::Severity::notice;
  bool as_plugin_ = false;
  bool hosts_only_ = false;
  bool as_csv_ = false;
  std::vector<std::string> ignore_paths_;
  ibx::check::IgnoreList known_faults_;
};

// Whether --nagios was typed, even on a line that cannot be parsed.
bool runs_as_plugin(const CommandLine& line, std::span<const std::string> arguments);
// Nagios reads only stdout, and would take the status of a usage error for CRITICAL. Gives the status.
int report_as_plugin(const Context& context, const Error& error);

}  // namespace ibx::applets
