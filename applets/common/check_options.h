#pragma once

#include "applets/common/criteria_options.h"
#include "applets/common/fabric_source.h"
#include "applets/common/only_option.h"
#include "applets/common/state_use.h"
#include "check/diagnosis.h"
#include "routing/route_report.h"

namespace ibx::applets {

// What one run read and found, with an entry for each fabric. The examinations refer to the other members.
struct Inspection {
  std::vector<Snapshot> earlier;  // empty without --interval
  std::vector<Snapshot> snapshots;
  std::vector<routing::RouteReport> routes;
  std::vector<ibx::check::Examination> examinations;
  std::vector<ibx::check::Findings> unlimited;  // all that was found; empty unless only a part was asked about
};

// The options that `check` and `report` share, and the code that reads and judges a fabric by them.
class CheckOptions {
 public:
  // The source must outlive this.
  explicit CheckOptions(FabricSource& source) : source_(source) {}

  void declare(CommandLine& line);
  // Reads the files that the options name. Call it before the fabric is read, so that a mistake costs no sweep.
  Result<> prepare(const Context& context);
  // The result refers to this.
  Result<Inspection> inspect(const Context& context);
  // The same, but with --only it reads just those nodes. It falls back to the whole fabric if their findings need it.
  Result<Inspection> inspect_narrowly(const Context& context);

  // "--only gpu[01-16]"; empty for the whole fabric.
  [[nodiscard]] std::string limit_text() const;
  [[nodiscard]] std::span<const std::string> baseline_paths() const { return held_to_.baseline_paths(); }

 private:
  // Both give the number of findings that are left out.
  Result<size_t> judge(const Context& context, Inspection& inspection);
  Result<size_t> limit(std::span<ibx::check::Examination> examinations) const;

  FabricSource& source_;
  CriteriaOptions held_to_{source_};
  ibx::check::Criteria criteria_;
  ibx::history::Recollection past_;
  OnlyOption only_;
  bool only_planned_ = false;
  std::optional<Duration> interval_;
  bool routes_ = false;
};

}  // namespace ibx::applets
