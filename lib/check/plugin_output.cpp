#include "check/plugin_output.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "check/verdict_output.h"

namespace ibx::check {
namespace {

// Of the fabrics' first findings, the worst; or else the first thing that was not checked.
std::string chief_trouble(std::span<const Verdict> verdicts) {
  const Finding* worst = nullptr;
  const Gap* gap = nullptr;
  for (const Verdict& verdict : verdicts) {
    if (gap == nullptr && !verdict.unchecked.empty()) gap = &verdict.unchecked.front();
    if (verdict.findings.empty()) continue;
    if (worst == nullptr || verdict.findings.front().kind < worst->kind) worst = &verdict.findings.front();
  }
  if (worst != nullptr) return "; worst: " + worst->message();
  return gap != nullptr ? "; could not check " + gap->message : "";
}

std::string performance_data(std::span<const Verdict> verdicts) {
  size_t errors = 0, warnings = 0, notices = 0, ignored = 0, unchecked = 0, nodes = 0, links = 0;
  for (const Verdict& verdict : verdicts) {
    errors += count_findings(verdict, Severity::error);
    warnings += count_findings(verdict, Severity::warning);
    notices += count_findings(verdict, Severity::notice);
    ignored += verdict.ignored.size();
    unchecked += verdict.unchecked.size();
    nodes += verdict.nodes;
    links += verdict.links;
  }
  return fmt::format("errors={} warnings={} notices={} ignored={} unchecked={} nodes={} links={}", errors, warnings,
                     notices, ignored, unchecked, nodes, links);
}

}  // namespace

PluginState plugin_state_of(std::span<const Verdict> verdicts, Severity fail_on) {
  if (outcome_of(verdicts, Severity::error) == RunOutcome::findings) return PluginState::critical;
  const RunOutcome status = outcome_of(verdicts, fail_on);
  if (status == RunOutcome::findings) return PluginState::warning;
  return status == RunOutcome::incomplete ? PluginState::unknown : PluginState::ok;
}

std::string plugin_headline(PluginState state, std::span<const std::string> names, std::span<const Verdict> verdicts) {
  std::vector<std::string> summaries;
  for (size_t i = 0; i < verdicts.size(); ++i) summaries.push_back(names[i] + ": " + summary_text(verdicts[i]));
  return plugin_headline(state, join(summaries, "; ") + chief_trouble(verdicts)) + " | " + performance_data(verdicts);
}

std::string plugin_headline(PluginState state, std::string_view message) {
  constexpr std::array names{"OK", "WARNING", "CRITICAL", "UNKNOWN"};
  return fmt::format("IB {} - {}", names.at(raw(state)), without_bars(without_controls(message)));
}

std::string without_bars(std::string text) {
  std::ranges::replace(text, '|', '?');
  return text;
}

}  // namespace ibx::check
