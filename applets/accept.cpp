#include <algorithm>

#include "applets/common/criteria_options.h"
#include "applets/common/only_option.h"
#include "applets/common/plan_options.h"
#include "applets/common/state_use.h"
#include "base/input.h"
#include "base/state_folder.h"
#include "base/text.h"
#include "check/verdict_output.h"
#include "history/accepted_output.h"
#include "history/objections.h"
#include "history/offers.h"

namespace ibx::applets::accept {
namespace {

using ibx::history::AcceptedFabric;
using ibx::history::Offer;
using ibx::history::Offers;

class AcceptCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("[FILE]", "A plan, snapshot or topology in place of the live fabric; with --forget, a fabric's name",
                  operands_, 0, 1);
    only_.declare(line, "Accept, or retire,");
    line.flag("--force", "Accept a fabric even if it has errors or was not wholly read", force_);
    line.flag("--show", "Print what has been accepted", show_);
    line.flag("--forget", "Hold the fabric to nothing any more", forget_);
    plans_.declare(line);
    source_.declare(line);
    line.example("", "Have check, trace and the exporter hold the fabric to how it is now");
    line.example("--only 'gpu[33-64]' leaf9", "Add a new rack, and accept no other change");
    line.example("--only gpu07", "Retire a host that has been taken out");
    line.example("cabling.csv", "Hold the fabric to a plan");
    line.notes(
        "The state is in /var/lib/ibx, or where IBX_STATE says.\n"
        "Exit status: 0 done, 1 refused, 2 usage, 3 the fabric or a file could not be read or written.");
  }

  Result<Ending> run(Context& context) override {
    if (show_ && (forget_ || !operands_.empty())) return usage_error("--show goes with neither --forget nor a file");
    if ((show_ || forget_) && only_.is_given()) return usage_error("--only goes with neither --show nor --forget");
    if (!operands_.empty() && !source_.is_live()) return usage_error("give either --from or an operand, not both");
    const std::optional<std::string> folder = state_folder_for(source_);
    if (!folder) {
      return usage_error("--from and --via sim use a state folder only if IBX_STATE names one{}",
                         source_.is_live() ? "" : "; to accept a file, give it as an operand");
    }
    if (show_) {
      show(context, IBX_TRY(ibx::history::read_accepted(*folder)));
      return RunOutcome::healthy;
    }
    const Descriptor lock = IBX_TRY(ibx::history::lock_accepted(*folder));
    auto stored = ibx::history::read_accepted(*folder);
    if (!stored && !force_) return Failed(stored.error());
    accepted_ = std::move(stored).value_or(std::vector<AcceptedFabric>());
    return forget_ ? forget(context, *folder) : accept(context, *folder);
  }

 private:
  void show(const Context& context, std::span<const AcceptedFabric> fabrics) const {
    if (source_.json()) {
      FabricsDocument document(context.out);
      for (const AcceptedFabric& fabric : fabrics) write_contents(document.fabric(fabric.name), fabric);
      return;
    }
    if (fabrics.empty()) context.out.write("no fabric has been accepted\n");
    for (const AcceptedFabric& fabric : fabrics) write_contents(context.out, fabric);
  }

  // A fabric that is gone can be reached by no port, so it goes by the name that --show gives, or by a switch.
  Result<Ending> forget(const Context& context, const std::string& folder) {
    const NodeNameMap& names = source_.names(context);
    const bool is_all = reads_all_ports(source_) || (accepted_.size() == 1 && !source_.ports().port_typed());
    std::vector<Snapshot> reached;
    if (operands_.empty() && !is_all && !accepted_.empty()) reached = IBX_TRY(source_.take(context, {}));
    const auto is_meant = [&](const AcceptedFabric& fabric) {
      if (!operands_.empty()) return is_called(fabric, operands_.front(), names);
      return is_all || std::ranges::any_of(reached, [&](const Snapshot& one) { return fabric.describes(one, names); });
    };
    std::vector<AcceptedFabric> kept, forgotten;
    std::ranges::partition_copy(accepted_, back_inserter(forgotten), back_inserter(kept), is_meant);
    if (forgotten.empty() && !(kept.empty() && operands_.empty())) {
      return fail("no such fabric has been accepted; 'ibx accept --show' lists those that have");
    }
    if (forgotten.size() > 1 && !operands_.empty()) {
      return usage_error("'{}' fits {} fabrics; name a switch of the one that is meant", operands_.front(),
                         forgotten.size());
    }
    IBX_TRY(write_accepted(folder, kept));
    if (source_.json() || forgotten.empty()) {
      show(context, forgotten);
    } else {
      for (const AcceptedFabric& fabric : forgotten)
        context.out.print("{}: forgotten\n", without_controls(fabric.name));
    }
    return RunOutcome::healthy;
  }

  Result<> read_offers(const Context& context, Offers& offers) {
    if (operands_.empty()) {
      snapshots_ = IBX_TRY(source_.take(context, criteria_.parts()));
      IBX_TRY(source_.require_nodes(context, snapshots_));
    } else {
      Baseline file = IBX_TRY(plans_.read(operands_.front()));
      for (const std::string& warning : file.warnings) context.report(warning);
      snapshots_ = std::move(file.snapshots);
      if (file.is_plan) offers.add_plan(std::move(file), name_of_input(operands_.front()));
    }
    for (const Snapshot& snapshot : snapshots_) {
      if (snapshot.graph().size() == 0) return fail("nothing is known of the fabric of {}", snapshot.via);
      offers.add(snapshot);
    }
    if (only_.is_given()) offers.limit_to(IBX_TRY(only_.select(context, offers.index())));
    return {};
  }

  Result<Ending> accept(const Context& context, const std::string& folder) {
    criteria_.names = source_.names(context);
    criteria_.thresholds = IBX_TRY(load_thresholds(context));
    Offers offered(std::move(accepted_), criteria_.names);
    IBX_TRY(read_offers(context, offered));
    const std::span<const Offer> offers = offered.all();

    std::vector<ibx::check::Verdict> objections;
    bool is_refused = false;
    for (const Offer& offer : offers) {
      objections.push_back(offer.snapshot != nullptr
                               ? objections_to(*offer.snapshot, offer.before, criteria_, only_.lists())
                               : ibx::history::objections_to(offer.fabric.cabling));
      is_refused |= !force_ && !(objections.back().findings.empty() && objections.back().unchecked.empty());
    }
    if (!is_refused) IBX_TRY(write_accepted(folder, offered.accept(wall_clock())));
    std::optional<FabricsDocument> document;
    if (source_.json()) document.emplace(context.out);
    for (size_t i = 0; i < offers.size(); ++i) {
      const ibx::history::Acceptance outcome{offers[i].before, offers[i].fabric, criteria_.names, objections[i],
                                             !is_refused};
      if (document) {
        write_json(document->fabric(offers[i].fabric.name), outcome);
      } else {
        write_text(context.out, outcome);
      }
    }
    if (!is_refused) return RunOutcome::healthy;
    context.report("refused, since there are errors or not all was read; mend that, or give --only or --force");
    return RunOutcome::findings;
  }

  std::vector<std::string> operands_;
  OnlyOption only_;
  bool force_ = false, show_ = false, forget_ = false;
  PlanOptions plans_;
  FabricSource source_;
  ibx::check::Criteria criteria_;
  std::vector<Snapshot> snapshots_;
  std::vector<AcceptedFabric> accepted_;
};

}  // namespace

extern const Applet applet{"accept",
                           "",
                           "Record how a fabric should be, and hold it to that",
                           judging_statuses,
                           make_command<AcceptCommand>,
                           Links::none,
                           HelpGroup::inventory};

}  // namespace ibx::applets::accept
