#include "applets/common/verdict_options.h"

#include <algorithm>

#include "base/text.h"
#include "check/plugin_output.h"
#include "check/punch_list.h"
#include "check/verdict_output.h"

namespace ibx::applets {

using ibx::check::Conclusion;
using ibx::check::PluginState;
using ibx::check::Verdict;

namespace {

// An empty list would look healthy, so findings with no host, and what was not checked, go to stderr.
void print_hosts(const Context& context, std::span<const Verdict> verdicts) {
  for (const Verdict& verdict : verdicts) {
    for (const ibx::check::Finding& finding : verdict.findings) {
      const bool is_serious = severity_of(finding.kind) != ibx::check::Severity::notice;
      if (is_serious && finding.hosts().empty()) context.report("no known host for " + finding.message());
    }
    for (const ibx::check::Gap& gap : verdict.unchecked) context.report("could not check " + gap.message);
  }
  if (const std::string hosts = hosts_in_trouble(verdicts); !hosts.empty()) context.out.print("{}\n", hosts);
}

}  // namespace

void VerdictOptions::declare(CommandLine& line) {
  line.option("--fail-on", "error|warning|notice", "The mildest finding that makes the run fail (default: notice)",
              [this](std::string_view name) -> Result<> {
                const auto severity = ibx::check::parse_severity(to_lower(name));
                if (!severity) return usage_error("'{}' is not error, warning or notice", name);
                fail_on_ = *severity;
                return {};
              });
  line.file_names("--ignore", "Only count the known faults in FILE, such as: slow_link \"leaf2\" port 3",
                  ignore_paths_);
  line.flag("--nagios", "Put the verdict first, and exit with 0 for OK, 1 WARNING, 2 CRITICAL or 3 UNKNOWN",
            as_plugin_);
}

void VerdictOptions::declare_hosts(CommandLine& line) {
  line.flag("--hosts", "Print only the hosts of the errors and warnings, as one Slurm host list", hosts_only_);
}

void VerdictOptions::declare_csv(CommandLine& line) {
  line.flag("--csv", "Print a punch list for a spreadsheet: what to move where, by switch", as_csv_);
}

Result<> VerdictOptions::prepare(const FabricSource& source) {
  if (as_plugin_ && source.json()) return usage_error("give either --nagios or --json, not both");
  if (hosts_only_ && (as_plugin_ || source.json())) return usage_error("--hosts goes with neither --nagios nor --json");
  if (as_csv_ && (as_plugin_ || hosts_only_ || source.json())) {
    return usage_error("--csv goes with none of --nagios, --hosts and --json");
  }
  return load_known_faults();
}

Result<> VerdictOptions::load_known_faults() {
  for (const std::string& path : ignore_paths_) IBX_TRY(known_faults_.load(path));
  return {};
}

Conclusion VerdictOptions::conclude(std::vector<ibx::check::Examination> examinations) const {
  return ibx::check::conclude(std::move(examinations), known_faults_);
}

RunOutcome VerdictOptions::outcome(std::span<const Verdict> verdicts) const { return outcome_of(verdicts, fail_on_); }

Ending VerdictOptions::report(const Context& context, const FabricSource& source, std::span<const Snapshot> snapshots,
                              std::vector<ibx::check::Examination> examinations, Writers writers) const {
  if (as_csv_) return print_csv(context, source, snapshots, examinations);
  if (!writers.text) {
    writers.text = [&](Output& out, size_t i, const Verdict& verdict) { write_text(out, snapshots[i].via, verdict); };
  }
  if (!writers.json) writers.json = [](JsonWriter& json, size_t, const Verdict& verdict) { write_json(json, verdict); };
  Conclusion conclusion = conclude(std::move(examinations));
  std::vector<Verdict>& verdicts = conclusion.verdicts;
  if (!as_plugin_) {
    for (const std::string& message : conclusion.warnings) context.report(message);
    if (hosts_only_) {
      print_hosts(context, verdicts);
      return outcome_of(verdicts, fail_on_);
    }
    source.print(
        context, snapshots, [&](size_t i) { writers.text(context.out, i, verdicts[i]); },
        [&](JsonWriter& json, size_t i) { writers.json(json, i, verdicts[i]); });
    return outcome_of(verdicts, fail_on_);
  }

  for (const std::string& via : source.ports().missed_ports()) {
    verdicts.front().unchecked.push_back(
        {ibx::check::Topic::fabric, fmt::format("the fabric on {}: it could not be opened", via)});
  }
  std::vector<std::string> names;
  for (const Snapshot& snapshot : snapshots) names.push_back(snapshot.via);
  return print_as_plugin(context, names, conclusion, writers.text);
}

Ending VerdictOptions::print_csv(const Context& context, const FabricSource& source,
                                 std::span<const Snapshot> snapshots,
                                 std::span<const ibx::check::Examination> examinations) const {
  const Conclusion conclusion = conclude({examinations.begin(), examinations.end()});
  for (const std::string& message : conclusion.warnings) context.report(message);
  ibx::check::write_punch_heading(context.out);
  for (size_t i = 0; i < snapshots.size(); ++i) {
    const Verdict& verdict = conclusion.verdicts[i];
    const auto& evidence = examinations[i].evidence;
    const auto items = evidence ? punch_list_of(*evidence, verdict) : std::vector<ibx::check::PunchItem>();
    ibx::check::write_punch_rows(context.out, snapshots[i].via, items, verdict.unchecked);
  }
  for (const std::string& via : source.ports().missed_ports()) {
    const ibx::check::Gap gap{ibx::check::Topic::fabric, "anything: the port could not be opened"};
    ibx::check::write_punch_rows(context.out, via, {}, {&gap, 1});
  }
  return outcome(conclusion.verdicts);
}

// A plugin's stderr is not shown, so all goes to stdout.
int VerdictOptions::print_as_plugin(const Context& context, std::span<const std::string> names,
                                    const Conclusion& conclusion, const TextWriter& write) const {
  const std::vector<Verdict>& verdicts = conclusion.verdicts;
  Output details;
  for (size_t i = 0; i < verdicts.size(); ++i) write(details, i, verdicts[i]);
  for (const std::string& message : conclusion.warnings) details.print("{}\n", without_controls(message));
  const PluginState state = plugin_state_of(verdicts, fail_on_);
  context.out.print("{}\n{}", plugin_headline(state, names, verdicts), ibx::check::without_bars(details.text()));
  return raw(state);
}

bool runs_as_plugin(const CommandLine& line, std::span<const std::string> arguments) {
  constexpr std::string_view option = "--nagios", shortest = "--na";
  return line.has(option) && std::ranges::any_of(arguments, [&](const std::string& word) {
           return word.starts_with(shortest) && option.starts_with(word.substr(0, word.find('=')));
         });
}

int report_as_plugin(const Context& context, const Error& error) {
  context.out.print("{}\n", plugin_headline(PluginState::unknown, error.message));
  return raw(PluginState::unknown);
}

}  // namespace ibx::applets
