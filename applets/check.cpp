#include <algorithm>
#include <cstdlib>

#include "applets/check/report.h"
#include "applets/common/fabric_options.h"
#include "check/diagnosis.h"

namespace ibx::applets::check {
namespace {

using ibx::check::Criteria;
using ibx::check::Verdict;

constexpr int exit_findings = 1;
constexpr int exit_unchecked = 3;

class CheckCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.option("--baseline", "FILE", "Compare with a saved topology or cache, or a CSV plan of node,port,node,port",
                file_name_into(baseline_));
    line.option("--expect", "RATE", "Hold every link to this rate, such as 4xHDR, and not to its like",
                [this](std::string_view text) -> Result<> {
                  criteria_.expected_rate = parse_link_rate(text);
                  if (criteria_.expected_rate) return {};
                  return usage_error("'{}' is not a width and a speed, such as 4xHDR", text);
                });
    line.seconds("--interval", "Look twice, so far apart, for errors that rise and links that flap", interval_);
    line.option("--threshold-file,--thresholds", "FILE",
                fmt::format("Limits for error counters (default: {})", ibx::check::Thresholds::default_path),
                file_name_into(thresholds_));
    line.option("--node-name-map", "FILE", "Take the names of nodes from FILE", name_map_);
    line.flag("--json", "Print JSON", json_);
    fabric_options_.declare(line);
    line.example("", "Say what is wrong with the fabric on the first active port");
    line.example("--via sim", "See the faults of the embedded demonstration fabric");
    line.example("--baseline good.topo", "Also say what has changed since 'ibx discover good.topo'");
    line.example("--via all --expect 4xHDR --interval 10 --json", "Check every fabric for a monitoring system");
    line.notes("Exit status: 0 healthy, 1 findings, 2 usage, 3 no findings but something could not be checked.");
  }

  Result<int> run(Context& context) override {
    IBX_TRY(load_criteria(context));
    const auto connections = IBX_TRY(fabric_options_.open(context));
    const auto surveys = ibx::check::survey_all(
        engines_of(connections), {criteria_.counters(), interval_, fabric_options_.config().ask_for_fdr10});
    const bool port_was_chosen = !IBX_TRY(fabric_options_.vias()).empty();
    std::vector<Verdict> verdicts;
    for (size_t i = 0; i < surveys.size(); ++i) {
      verdicts.push_back(
          diagnose(surveys[i], surveys, criteria_, port_was_chosen ? connections[i].via : std::string_view()));
    }
    print(context, connections, verdicts);
    if (std::ranges::any_of(verdicts, [](const Verdict& one) { return !one.findings.empty(); })) return exit_findings;
    const bool is_whole = std::ranges::all_of(verdicts, [](const Verdict& one) { return one.unchecked.empty(); });
    return is_whole && !fabric_options_.passed_over_a_port() ? exit_success : exit_unchecked;
  }

 private:
  // An empty name, as from a shell variable that is not set, must not pass for a check that found nothing.
  static CommandLine::Handler file_name_into(std::string& path) {
    return [&path](std::string_view text) -> Result<> {
      if (text.empty()) return usage_error("the file name is empty");
      path = text;
      return {};
    };
  }

  Result<> load_criteria(const Context& context) {
    criteria_.thresholds = IBX_TRY(ibx::check::Thresholds::load(thresholds_));
    for (const std::string& warning : criteria_.thresholds.warnings()) context.report(warning);
    if (!baseline_.empty()) {
      const auto& baseline = criteria_.baseline.emplace(IBX_TRY(ibx::check::Baseline::load(baseline_)));
      for (const std::string& warning : baseline.warnings) context.report(warning);
    }
    auto names = NodeNameMap::load(name_map_);
    if (names) {
      criteria_.names = *std::move(names);
      return {};
    }
    // A plan may be written in the map's names. Otherwise they are only a convenience.
    if (criteria_.baseline && criteria_.baseline->is_plan) return Failed(names.error());
    context.report("going on without the node name map: " + names.error().message);
    return {};
  }

  void print(const Context& context, std::span<const Connection> connections, std::span<const Verdict> verdicts) const {
    if (json_) {
      FabricsDocument document(context.out);
      for (size_t i = 0; i < verdicts.size(); ++i) write_json(document.fabric(connections[i].via), verdicts[i]);
      return;
    }
    const char* const no_colour = std::getenv("NO_COLOR");
    const bool in_colour = context.out.is_terminal() && (no_colour == nullptr || *no_colour == '\0');
    for (size_t i = 0; i < verdicts.size(); ++i) {
      if (i != 0) context.out.write("\n");
      write_text(context.out, connections[i].via, verdicts[i], in_colour);
    }
  }

  Criteria criteria_;
  std::string baseline_, thresholds_, name_map_;
  std::optional<Duration> interval_;
  bool json_ = false;
  FabricOptions fabric_options_;
};

}  // namespace

extern const Applet applet{"check", "", "Say what is wrong with a fabric, and what to try", exit_unchecked,
                           make_command<CheckCommand>};

}  // namespace ibx::applets::check
