#include "applets/common/criteria_options.h"
#include "applets/common/verdict_options.h"
#include "base/text.h"
#include "check/verdict_output.h"
#include "host/last_run_file.h"
#include "host/output.h"

namespace ibx::applets::host {
namespace {

using ibx::check::Verdict;
using ibx::host::Evidence;
using ibx::host::LastRun;
using ibx::host::LastRunFile;

CommandLine::Handler add_words_to(std::vector<std::string>& words) {
  return [&words](std::string_view list) -> Result<> {
    for (const std::string_view word : split(list, ',')) {
      if (trim(word).empty()) return usage_error("'{}' has an empty item", list);
      words.emplace_back(trim(word));
    }
    return {};
  };
}

class HostCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.number("--ports", "N", "Require so many Active ports", expected_.ports);
    declare_expected_rate(line, "Hold every Active port to this rate, such as 4xHDR, HDR or 200G, and not to its like",
                          expected_.rate);
    line.option("--firmware", "VERSION", "Require this firmware, or one of a list with commas",
                add_words_to(expected_.firmware));
    line.option("--exclude", "DEVICES", "Neither read nor judge these: names, PCI addresses or globs, with commas",
                add_words_to(options_.excluded));
    declare_threshold_file(line, thresholds_);
    line.option("--sysfs", "DIR", "Read this tree in place of /sys", [this](std::string_view folder) -> Result<> {
      options_.sysfs = folder;
      return folder.empty() ? usage_error("the name is empty") : Result<>();
    });
    line.flag("--forget", "Drop what earlier runs saw, after an adapter or a cable was taken out on purpose", forget_);
    reporting_.declare(line);
    line.flag("-q,--quiet", "Print one line, which can serve as the reason for a drain", quiet_);
    line.flag("--json", "Print JSON", json_);
    line.optional_value("--metrics", "FILE", "Print Prometheus metrics, or write them to FILE for node_exporter",
                        [this](std::string_view path) -> Result<> {
                          metrics_ = path == "-" ? "" : path;
                          return {};
                        });
    line.example("", "Say whether this host is fit to run a job");
    line.example("-q --fail-on warning --ports 8 --expect 400G", "In a job prolog: eight ports, each at its full rate");
    line.example("-q --metrics /var/lib/prometheus/node-exporter/ibx.prom", "Feed node_exporter's textfile collector");
    line.notes(
        "It reads sysfs only, and needs no root. The last run is kept in IBX_STATE or /var/lib/ibx, or else in "
        "XDG_STATE_HOME.\n\n"
        "Exit status: 0 healthy, 1 findings, 2 usage, 3 no findings but something could not be checked.");
  }

  Result<Ending> run(Context& context) override {
    IBX_TRY(prepare(context));
    const auto file = LastRunFile::open(options_.root(), forget_ ? LastRunFile::Mode::forget : LastRunFile::Mode::keep);
    if (!file && forget_) return Failed(file.error());
    Result<LastRun> past = file ? file->read() : Failed(file.error());
    if (!past) {
      context.report("going on without the last run: " + past.error().message);
      past = LastRun();
    }
    const ibx::host::Inventory inventory = take_inventory(options_, expected_.thresholds);
    const auto now = std::chrono::floor<std::chrono::seconds>(wall_clock());
    past->add(inventory, ibx::host::read_boot_id(), now);
    if (const Result<> kept = file ? file->write(*past) : Result<>(); !kept) {
      if (forget_) return Failed(kept.error());
      context.report("this run is not kept: " + kept.error().message);
    }
    return report(context, {inventory, *past, options_, expected_, now});
  }

 private:
  Result<> prepare(const Context& context) {
    const std::array forms{quiet_, json_, reporting_.as_plugin(), metrics_ == ""};
    if (std::ranges::count(forms, true) > 1)
      return usage_error("give only one of -q, --json, --nagios and --metrics with no file");
    if (!path_exists(options_.root() + "/class")) {
      return fail("{} is not the root of a sysfs: it has no folder 'class'", options_.root());
    }
    IBX_TRY(reporting_.load_known_faults());
    expected_.thresholds = IBX_TRY(load_thresholds(context, thresholds_));
    return {};
  }

  Result<Ending> report(const Context& context, const Evidence& evidence) const {
    ibx::check::Conclusion conclusion = reporting_.conclude({{nullptr, apply_rules(evidence)}});
    Verdict& verdict = conclusion.verdicts.front();
    verdict.nodes = evidence.inventory.adapters.size();
    verdict.links = evidence.active.size();
    verdict.ports_read =
        static_cast<size_t>(std::ranges::count_if(evidence.active, [](const ibx::host::ActivePort& one) {
          return std::ranges::any_of(one.port->counters, [](const auto& value) { return value.has_value(); });
        }));
    const RunOutcome status = reporting_.outcome(conclusion.verdicts);
    // A file that cannot be written must not hide a finding from the caller.
    const Result<> written = metrics_ && !metrics_->empty()
                                 ? replace_file(*metrics_, metrics_text(evidence, verdict, judging_statuses.of(status)))
                                 : Result<>();
    if (!written && status == RunOutcome::healthy) return Failed(written.error());
    if (!written) conclusion.warnings.push_back(written.error().message);
    if (reporting_.as_plugin()) {
      return reporting_.print_as_plugin(
          context, {&evidence.inventory.host_name, 1}, conclusion,
          [&](Output& out, size_t, const Verdict& one) { write_text(out, evidence, one); });
    }
    for (const std::string& warning : conclusion.warnings) context.report(warning);
    if (quiet_) {
      context.out.print("{}\n", one_line(evidence, verdict, status));
    } else if (json_) {
      write_json(context.out, evidence, verdict);
    } else if (metrics_ == "") {
      context.out.write(metrics_text(evidence, verdict, judging_statuses.of(status)));
    } else {
      write_text(context.out, evidence, verdict);
    }
    return status;
  }

  ibx::host::Expectation expected_;
  ibx::host::InventoryOptions options_;
  std::string thresholds_;
  std::optional<std::string> metrics_;  // empty for stdout
  bool forget_ = false, quiet_ = false, json_ = false;
  VerdictOptions reporting_;
};

}  // namespace

extern const Applet applet{"host",
                           "",
                           "Say whether this host is fit to run a job",
                           judging_statuses,
                           make_command<HostCommand>,
                           Links::none,
                           HelpGroup::readiness};

}  // namespace ibx::applets::host
